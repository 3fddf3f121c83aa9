#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"

namespace nnlap {

// What the user wants done with a model's outputs.
struct OutputRequest {
  bool check = true;
  std::optional<double> tolerance;        // A relative error, in place of the check's own limits.
  std::optional<Nanoseconds> check_time;  // For one backend's runs over the given samples.
  bool locate = false;
  std::vector<std::string> expected;
  std::optional<double> absolute_tolerance;  // This and the next are for `expected`.
  std::optional<double> relative_tolerance;
  std::vector<std::string> dumps;
};

// Refuses an option that would have no effect, since its user believes that it has one.
void refuse_idle_options(const OutputRequest& request, bool has_expected, bool has_given);

}  // namespace nnlap
