#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// A kit's runner may carry a dynamic loader, with the C and C++ libraries beside it, so that
// `LOADER --library-path FOLDER RUNNER` starts it on any Linux kernel. The device's own libraries
// are tried first, since the driver of its GPU may need newer ones.
namespace nnlap {

// The engines need this library and the runner does not, so a trial must preload it.
inline constexpr const char* kCppLibrary = "libstdc++.so.6";

// For PREFIX/bin/nnlap-runner, the loader in PREFIX/lib/nnlap/system, if there is one.
std::optional<std::filesystem::path> carried_loader(const std::filesystem::path& runner);

// Whether a trial of `nnlap-runner --version` printed this, with no complaint before it.
bool is_runners_greeting(std::string_view printed);

// Starts the runner that stands beside this program.
std::vector<std::string> own_runner_command();

}  // namespace nnlap
