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

// What generate makes, in a few words.
std::string describe_generated(const InputRole& role, ElementType type);

}  // namespace nnlap
