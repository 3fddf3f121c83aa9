#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/kit/observer.h"

// The kit module gathers what a device of another platform needs. A kit base is what nnlap's build
// makes for a platform, such as "linux-arm64": the runner, and perhaps a C library for that runner.
// A kit is a base and the engines' libraries.
//
// The transport calls `kit_for` as it connects, and `nnlap kit` calls `make_kit`.
namespace nnlap {

struct Kit {
  std::filesystem::path runner;
  std::vector<std::filesystem::path> engine_folders;  // Laid out as site-packages is.
};

struct KitRequest {
  std::string platform;
  std::vector<std::string> engines;       // Names, or .whl or .aar files; none for the usual ones.
  std::vector<std::string> repositories;  // Maven's.
  std::filesystem::path source;           // nnlap's, from which to build the base.
  bool with_nnlap = false;
  std::vector<std::string> links;  // The names to link to the kit's own nnlap.
};

// From what `uname -m` says, and the C library: "glibc", "bionic" or "musl".
std::string platform_name(std::string_view machine, std::string_view c_library);

// NNLAP_KITS, or `kits` in the cache.
std::filesystem::path kits_folder();

// Returns the kit's folder. An earlier kit is replaced only once the new one is whole.
std::filesystem::path make_kit(const KitRequest& request, KitObserver& observer);

// The best kit for a device of this platform, which is made if it is missing or out of date. For
// this machine's own platform, nnlap's own files will do. Without `needs_engines`, so will a base.
Kit kit_for(const std::string& platform, bool needs_engines, KitObserver& observer);

}  // namespace nnlap
