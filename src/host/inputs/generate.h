#pragma once

#include <cstdint>
#include <string>

#include "core/tensor/tensor.h"
#include "host/inputs/roles.h"

namespace nnlap {

struct Draw {
  std::uint64_t seed = 0;
  std::size_t input = 0;
  std::size_t sample = 0;
  std::int64_t first_position = 0;
};

// Values that are valid for the role. The same arguments give the same tensor on every machine.
// Random floats lie in (0, 1], above f16's denormals, so that no kernel meets a slow path or a
// domain error; random integers span their type or their table.
Tensor generate(const InputRole& role, ElementType type, const Shape& shape, const Draw& draw);

Tensor zeros(ElementType type, const Shape& shape);

// What generate has made, in a few words.
std::string describe_generated(const InputRole& role, const TensorView& tensor);

// The generated tensor as --input takes it, if it is a guess on which the time depends. Else empty.
std::string assumed_value(const InputRole& role, const TensorView& tensor);

}  // namespace nnlap
