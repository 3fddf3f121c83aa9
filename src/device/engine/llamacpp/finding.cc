#include <unistd.h>

#include <cstdlib>

#include "core/base/packages.h"
#include "core/base/text.h"
#include "device/engine/llamacpp/engine.h"

namespace nnlap::llamacpp {
namespace {

namespace fs = std::filesystem;

#ifdef __aarch64__
constexpr std::string_view kDebiansFolder = "lib/aarch64-linux-gnu";
#else
constexpr std::string_view kDebiansFolder = "lib/x86_64-linux-gnu";
#endif

// Of every llama-bench on the PATH, but for nnlap's own links of that name.
std::vector<fs::path> folders_of_llama_bench() {
  std::vector<fs::path> folders;
  const char* const path = std::getenv("PATH");
  for (const fs::path entry : tokens(path != nullptr ? path : "", ":")) {
    if (access((entry / "llama-bench").c_str(), X_OK) != 0) continue;
    std::error_code absent;
    const fs::path program = fs::canonical(entry / "llama-bench", absent);
    if (program.filename() != "nnlap") folders.push_back(program.parent_path());
  }
  return folders;
}

// Folders into which llama.cpp may have been installed or built, the user's own first.
std::vector<fs::path> likely_prefixes() {
  std::vector<fs::path> prefixes;
  std::error_code absent;
  for (const fs::path& packages : package_folders()) {
    const fs::path real = fs::canonical(packages, absent);
    if (!real.filename().string().ends_with("-packages")) continue;
    const fs::path environment = real.parent_path().parent_path().parent_path();
    prefixes.push_back(environment / "llama.cpp");
  }
  if (const char* const conda = std::getenv("CONDA_PREFIX")) prefixes.emplace_back(conda);
  for (const fs::path& folder : folders_of_llama_bench())
    prefixes.insert(prefixes.end(), {folder, folder.parent_path()});
  prefixes.insert(prefixes.end(), {"/usr/local", "/usr"});
  std::erase_if(prefixes, [](const fs::path& prefix) { return prefix.is_relative(); });
  return prefixes;
}

}  // namespace

std::optional<fs::path> find_library() {
  if (std::getenv("NNLAP_ENGINE_PATH") != nullptr) return std::nullopt;  // It names every place.
  for (const fs::path& prefix : likely_prefixes()) {
    for (const fs::path& folder : {prefix, prefix / "lib", prefix / "lib64",
                                   prefix / kDebiansFolder, prefix / kDebiansFolder / "llama"}) {
      // This runs whenever a runner starts, so it lists no folder.
      for (const char* const name : {"libllama.so", "libllama.so.0"}) {
        std::error_code absent;
        if (fs::is_regular_file(folder / name, absent)) return folder / name;
      }
    }
  }
  return std::nullopt;
}

}  // namespace nnlap::llamacpp
