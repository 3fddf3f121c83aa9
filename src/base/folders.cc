#include "base/folders.h"

#include <cstdlib>
#include <string>

#include "base/error.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

fs::path from_environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path chosen_cache_folder() {
  if (auto path = from_environment("NNLAP_CACHE"); !path.empty()) return path;
  if (const auto path = from_environment("XDG_CACHE_HOME"); !path.empty()) return path / "nnlap";
  if (const auto path = from_environment("HOME"); !path.empty()) return path / ".cache/nnlap";
  throw usage_error("there is no home folder to keep a cache in")
      .with_hint("set NNLAP_CACHE to a folder");
}

}  // namespace

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

const fs::path& TemporaryFolder::path() {
  if (path_.empty()) {
    std::string pattern = fs::temp_directory_path() / "nnlap-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
      throw errno_error(Fault::kEngine, "cannot create a temporary folder");
    }
    path_ = pattern;
  }
  return path_;
}

fs::path cache_folder() {
  const fs::path folder = chosen_cache_folder();
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) {
    throw usage_error("cannot create the cache folder {}: {}", folder.string(), failure.message())
        .with_hint("set NNLAP_CACHE to a folder that can be written");
  }
  return fs::absolute(folder);
}

bool stays_inside(const fs::path& relative) {
  const fs::path normal = relative.lexically_normal();
  return !normal.empty() && normal.is_relative() && *normal.begin() != "..";
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  std::error_code unusable;
  return stays_inside(weakly_canonical(path, unusable).lexically_relative(canonical(folder)));
}

}  // namespace nnlap
