#pragma once

#include "core/tensor/tensor.h"
#include "core/tensor/tensor_spec.h"

// Conversions between the numbers that a tensor stores and the real numbers that they stand for.
namespace nnlap {

// Whether the tensor is floating-point, or has one scale for all its elements.
bool holds_reals(const TensorSpec& spec);

// The real values, as f32.
Tensor to_reals(const TensorView& stored, const TensorSpec& spec);

// The nearest values that `spec` can store.
Tensor from_reals(const TensorView& reals, const TensorSpec& spec);

}  // namespace nnlap
