#pragma once

#include <span>

#include "core/tensor/tensor.h"

namespace nnlap {

// Whether the tensors all have one type and one shape.
bool can_stack(std::span<const Tensor> tensors);

// One or more tensors of one type, along a new first axis. If their shapes differ, the result is
// flat, and has their elements end to end.
Tensor stack(std::span<const Tensor> tensors);

}  // namespace nnlap
