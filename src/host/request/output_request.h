#pragma once

#include <optional>
#include <vector>

#include "core/base/clock.h"
#include "host/inputs/dump.h"
#include "host/inputs/given.h"

namespace nnlap {

// What the user wants done with a model's outputs.
struct OutputRequest {
  bool check = true;
  std::optional<double> tolerance;        // A relative error, in place of the check's own limits.
  std::optional<Nanoseconds> check_time;  // For one backend's runs over the given samples.
  bool locate = false;
  std::vector<TensorRequest> expected;
  std::optional<double> absolute_tolerance;  // For `expected`.
  std::optional<double> relative_tolerance;  // For `expected`.
  std::vector<DumpRequest> dumps;
};

// Refuses an option that would have no effect, since its user believes that it has one.
void refuse_idle_options(const OutputRequest& request, bool has_expected, bool has_given);

}  // namespace nnlap
