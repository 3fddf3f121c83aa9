#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace nnlap {

// The runner and the engines for one platform, such as "linux-arm64" or "android-arm64".
struct Kit {
  std::filesystem::path runner;
  std::vector<std::filesystem::path> engine_folders;  // Laid out as site-packages is.
};

// From what `uname -m` says, and the C library: "glibc", "bionic" or "musl".
std::string platform_name(std::string_view machine, std::string_view c_library);

// NNLAP_KITS, or `kits` in the cache.
std::filesystem::path kits_folder();

// The kit in that folder. For this machine's own platform, nnlap's own files will do.
Kit find_kit(const std::string& platform);

}  // namespace nnlap
