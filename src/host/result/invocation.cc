#include "host/result/invocation.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace nnlap {

Invocation describe_invocation(std::vector<std::string> command) {
  // Reports are sent around, and the rest of an environment may hold secrets.
  constexpr std::array kHeeded{"NNLAP_",
                               "VK_",
                               "OMP_",
                               "IREE_PY_RUNTIME",
                               "ANDROID_SERIAL=",
                               "CUDA_VISIBLE_DEVICES=",
                               "LD_LIBRARY_PATH=",
                               "LD_PRELOAD="};
  std::error_code gone;
  Invocation invocation{std::move(command),
                        std::filesystem::current_path(gone),
                        {},
                        fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::size_t equals = variable.find('=');
    if (std::ranges::any_of(kHeeded,
                            [&](const char* start) { return variable.starts_with(start); }))
      invocation.environment.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  }
  return invocation;
}

}  // namespace nnlap
