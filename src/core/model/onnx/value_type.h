#pragma once

#include <string_view>

#include "core/tensor/tensor_spec.h"

// What a ValueInfoProto says of its value.
namespace nnlap::onnx {

enum class Holder : std::uint8_t { kTensor, kSequence, kOptional, kOther };

Holder holder_of(std::string_view value_info);

// Sets the type, and any shape that is declared. What is no plain tensor has no type.
void read_tensor_type(std::string_view value_info, TensorSpec& spec);

// As read_tensor_type, for one of a model's own inputs and outputs. An optional stands for what it
// holds. A sequence of tensors gets a first axis, whose dimension is named NAME_count.
void read_port_type(std::string_view value_info, TensorSpec& spec);

}  // namespace nnlap::onnx
