#pragma once

#include <span>

#include "core/model/model.h"

namespace nnlap::onnx {

// Most ONNX files store no types for inner tensors. This works them out, in `specs`, from the fixed
// shapes of the inputs, following the small integer tensors from which exporters build shapes.
// It covers the operators of common vision and language models, and does not enter control flow.
// What lies behind any other operator keeps whatever the file says of it.
void infer_shapes(const Model& model, const Subgraph& subgraph, std::span<TensorSpec> specs);

}  // namespace nnlap::onnx
