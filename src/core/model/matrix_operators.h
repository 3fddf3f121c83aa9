#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/model/model.h"

// Convolutions, matrix products and recurrences: the operators that carry a network's arithmetic.

namespace nnlap {

// Which input holds the data and which the weights.
struct MatrixOperands {
  ValueId activations;
  ValueId weights;
};

// Nothing for any other kind of operator.
std::optional<MatrixOperands> matrix_operands(const Operator& op);

// Multiply-accumulates of one execution, without biases or activation functions: 0 for an
// operator that is not of this kind, and nothing if they cannot be told, because a shape is not
// known or the operator is custom.
std::optional<double> multiply_accumulates(const Operator& op, std::span<const TensorSpec> values);

}  // namespace nnlap
