#pragma once

#include <cstdint>
#include <span>

#include "core/tensor/tensor.h"

// nnlap's tensors are row-major, but a method's may lie in another order, such as channels last.
// `order` lists the axes as they lie there, from the outermost; it is empty for row-major.
namespace nnlap::executorch {

void copy_into_order(const TensorView& row_major, std::span<const std::uint8_t> order,
                     std::span<std::byte> destination);

// `ordered` has the logical shape.
Tensor copy_out_of_order(const TensorView& ordered, std::span<const std::uint8_t> order);

}  // namespace nnlap::executorch
