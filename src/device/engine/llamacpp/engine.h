#pragma once

#include <filesystem>

#include "device/engine/session.h"

namespace nnlap::llamacpp {

// llama.cpp through its C API. `file` is libllama.
std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file);

// llama.cpp has no wheel, so it is looked for where its users install it. Loads nothing.
std::optional<std::filesystem::path> find_library();

}  // namespace nnlap::llamacpp
