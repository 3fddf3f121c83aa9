#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace nnlap {

struct OperatorTally {
  std::string type;
  bool custom = false;
  std::int64_t count = 0;
  double multiply_accumulates = 0;
  // Operators whose arithmetic is not counted: their shapes are unknown, or control flow decides
  // how often they run.
  std::int64_t uncounted = 0;
};

// What an entry point is made of, with all that it calls.
struct Census {
  std::vector<OperatorTally> operators;  // The most arithmetic first, then the most numerous.
  std::int64_t parameters = 0;           // Elements of constants other than shapes and indices.

  double multiply_accumulates() const;
};

// `values` comes from infer_values.
Census take_census(const Model& model, const Signature& signature,
                   std::span<const TensorSpec> values);

}  // namespace nnlap
