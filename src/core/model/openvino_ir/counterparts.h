#pragma once

#include <span>

#include "core/model/model.h"

// OpenVINO's operators in ONNX's terms, so that what nnlap knows of ONNX serves for an IR too.
namespace nnlap::openvino_ir {

// Sets the operator's onnx_type, puts its operands in ONNX's places, and adds ONNX's attributes.
void describe_as_onnx(const Model& model, Operator& op);

// Settles the free dimensions of `specs`, as far as ONNX's rules hold for the graph's operators.
void infer_shapes(const Model& model, const Subgraph& graph, std::span<TensorSpec> specs);

}  // namespace nnlap::openvino_ir
