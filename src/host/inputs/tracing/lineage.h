#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/inputs/tracing/outline.h"

namespace nnlap::tracing {

// The most that a value's elements follow from.
enum class Descent : std::uint8_t { kConstants, kShapes, kInputs };

// What holds of an outline's values at any shapes.
struct Lineage {
  explicit Lineage(const Outline& outline);

  Descent descent_of(ValueId id) const {
    return id == kNoValue ? Descent::kConstants : descents[id];
  }
  bool follows_inputs(ValueId id) const { return descent_of(id) == Descent::kInputs; }

  std::vector<Descent> descents;  // By value.
  std::vector<bool> noise;        // By value: random numbers, perhaps scaled.

  // By input: an operator whose work depends on that input's elements; or empty.
  std::vector<std::string> steered;
};

}  // namespace nnlap::tracing
