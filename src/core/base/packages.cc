#include "core/base/packages.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <cstdlib>
#include <vector>

#include "core/base/file.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> folders_in(const char* list) {
  const auto folders = tokens(list != nullptr ? list : "", ":");
  return {folders.begin(), folders.end()};
}

}  // namespace

std::vector<fs::path> find_matches(const fs::path& root, const fs::path& pattern) {
  std::vector<fs::path> matches{root};
  for (const fs::path& step : pattern) {
    std::vector<fs::path> deeper;
    for (const fs::path& folder : matches) {
      std::error_code unreadable;
      for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
        if (fnmatch(step.c_str(), entry.path().filename().c_str(), 0) == 0) deeper.push_back(entry);
      }
    }
    matches = std::move(deeper);
  }
  return matches;
}

std::vector<fs::path> package_folders() {
  if (const char* const chosen = std::getenv("NNLAP_ENGINE_PATH")) return folders_in(chosen);
  const fs::path prefix = program_folder().parent_path();
  std::vector<fs::path> folders = find_matches(prefix, "lib*/python3*/*-packages");
  folders.insert(folders.begin(), prefix / "lib/nnlap/engines");
  folders.push_back(prefix);  // Where `pip install --target` puts them.
  return folders;
}

std::optional<fs::path> find_in_packages(std::string_view pattern) {
  for (const fs::path& folder : package_folders()) {
    const auto matches = find_matches(folder, pattern);
    if (!matches.empty()) return fs::weakly_canonical(matches.front());
  }
  return std::nullopt;
}

std::optional<std::string> distribution_version(const fs::path& file,
                                                std::string_view distribution) {
  constexpr int kMostDepth = 3;  // Of a library below site-packages.
  fs::path folder = file.parent_path();
  for (int depth = 0; depth < kMostDepth; ++depth, folder = folder.parent_path()) {
    const auto records = find_matches(folder, fmt::format("{}-*.dist-info", distribution));
    if (!records.empty()) return records.front().stem().string().substr(distribution.size() + 1);
  }
  return std::nullopt;
}

std::optional<fs::path> python_for(const fs::path& file) {
  // The layout is PREFIX/lib/python3.N/site-packages. A user's own folder has no interpreter in its
  // prefix, and goes with the one of that version on the PATH.
  fs::path folder = file;
  while (folder.has_relative_path() && !folder.filename().string().ends_with("-packages")) {
    folder = folder.parent_path();
  }
  const fs::path versioned = folder.parent_path();
  std::vector<fs::path> candidates = folders_in(std::getenv("PATH"));
  candidates.insert(candidates.begin(), versioned.parent_path().parent_path() / "bin");
  for (const fs::path& candidate : candidates) {
    std::error_code unreadable;
    fs::path python = candidate / (versioned.has_filename() ? versioned.filename() : "python3");
    if (fs::is_regular_file(python, unreadable)) return python;
  }
  return std::nullopt;
}

}  // namespace nnlap
