#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace nnlap {

// What an entry point's graph says about how far two correct engines' outputs may differ, and
// about the precision in which it computes.
struct Behaviour {
  // The types in which its matrix operators work. `float_type` is absent if all are integer.
  std::optional<ElementType> float_type;
  // The quantised ones: "int8", "uint8", "int16", "int4", "int2", and also "float8", "float4".
  std::vector<std::string> integer_types;

  bool stateful = false;  // A run's outputs depend on the runs before it.

  // For each output, the first operator upstream of it that draws random numbers, or is empty.
  std::vector<std::string> random_source;

  // For each output, an operator upstream that picks among scores, so that a last-digit difference
  // in a near tie can change the output wholly; or empty.
  std::vector<std::string> selecting_source;

  // "f32", "int8", "f32+int8", given the type that the engine says it uses for floats, if it says.
  std::string precision(std::optional<ElementType> engine_float_type = std::nullopt) const;
};

bool draws_random_numbers(const Operator& op);
bool selects(const Operator& op);

// `values` comes from infer_values.
Behaviour analyse_behaviour(const Model& model, const Signature& signature,
                            std::span<const TensorSpec> values);

}  // namespace nnlap
