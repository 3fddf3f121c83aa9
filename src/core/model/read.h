#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace nnlap {

// Reads a model of any format. Errors name the file.
Model read_model(const std::string& path);

// What can be told of every value, without running anything, when the signature's inputs have
// these fixed shapes. A shape that cannot be told stays free or absent; none is guessed.
std::vector<TensorSpec> infer_values(const Model& model, const Signature& signature,
                                     std::span<const Shape> input_shapes);

}  // namespace nnlap
