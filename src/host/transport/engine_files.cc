#include "host/transport/engine_files.h"

#include <span>

namespace nnlap {

// cmake/Engines.cmake writes a command of pip's for exactly those that the manifest gives a wheel.
bool has_wheel(const EngineFacts& engine) { return engine.how_to_get.starts_with("pip "); }

std::string how_to_supply(const EngineFacts& engine) {
  return has_wheel(engine) ? "give `nnlap kit` its name or its file, or name a build with lib=PATH"
                           : "install it on the device, or name a build with lib=PATH";
}

std::vector<std::filesystem::path> companions_of(const EngineFacts& engine) {
  if (engine.files.empty()) return {};
  const std::filesystem::path folder = std::filesystem::path(engine.files.front()).parent_path();
  std::vector<std::filesystem::path> companions;
  for (const auto patterns :
       {std::span(engine.files).subspan(1), std::span(engine.accelerator_files)}) {
    for (const std::filesystem::path pattern : patterns)
      companions.push_back(pattern.lexically_relative(folder));
  }
  return companions;
}

}  // namespace nnlap
