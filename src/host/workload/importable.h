#pragma once

#include <filesystem>

#include "core/model/model.h"

namespace nnlap {

// The model's own file, or else a copy in `scratch` that its makers' Python tools can read.
std::filesystem::path importable_file(const Model& model, const std::filesystem::path& scratch);

}  // namespace nnlap
