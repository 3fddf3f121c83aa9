#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/tensor/tensor.h"

namespace nnlap {

// Holds every value of every element type exactly, on the 64-bit processors that a host has.
using Exact = long double;

Exact number_at(const TensorView& tensor, std::int64_t index);

// Stores the value if nothing but rounding is lost: an integer type takes only whole numbers in
// its range, and a floating-point type takes none that would overflow.
[[nodiscard]] bool store_number(Tensor& tensor, std::int64_t index, Exact value);

// The same numbers in another type. The error names the first that store_number refuses.
Tensor convert(const TensorView& tensor, ElementType type);

// The shortest text that reads back as the same element. A string is quoted.
std::string element_text(const TensorView& tensor, std::int64_t index);

// "[0, 2, 1]".
std::string format_position(const Shape& shape, std::int64_t index);

}  // namespace nnlap
