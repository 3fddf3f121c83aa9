#pragma once

#include <string>
#include <string_view>

#include "core/tensor/shared_tensor.h"
#include "core/tensor/tensor_spec.h"

// IREE's notation for tensors, read strictly: `2x2xi32=[[1 2][3 4]]`, `2x2xf32=7`, `2x2xf32`,
// `f32=1.5`, `2x2xf32=@raw.bin`. Beyond it: `2xstring="a b" c`, `2xbool=true false`, and values
// without a shape and type, which take the port's.
namespace nnlap {

// Whether this is the part of a literal before its '='.
bool is_literal_type(std::string_view text);

// The tensor may still not suit `port`, which only supplies what the literal leaves out.
HeldTensor parse_literal(std::string_view text, const TensorSpec& port);

// Reads back as the same tensor.
std::string format_literal(const TensorView& tensor);

}  // namespace nnlap
