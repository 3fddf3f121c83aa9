#pragma once

#include <functional>
#include <span>

#include "core/model/model.h"
#include "core/model/onnx/node_shapes.h"

namespace nnlap::onnx {

// Most ONNX files store no types for inner tensors. This works them out, in `specs`, from the fixed
// shapes of the inputs, following the small integer tensors from which exporters build shapes.
// It covers the operators of common vision and language models, and does not enter control flow.
// What lies behind any other operator keeps whatever the file says of it.
void infer_shapes(const Model& model, const Subgraph& subgraph, std::span<TensorSpec> specs);

// The steps of infer_shapes, for a caller that walks a graph itself. Null if there is no rule.
const ShapeRule* find_rule(std::string_view type);

// False if the rule lacked something, in which case it may still have told a type or a shape.
bool try_rule(const std::function<void()>& rule);

}  // namespace nnlap::onnx
