#pragma once

#include <optional>
#include <vector>

#include "core/base/clock.h"
#include "host/inputs/dump.h"
#include "host/inputs/given.h"
#include "host/inputs/labels.h"

namespace nnlap {

// How accuracy is measured, and how much of it may be lost. Limits are shares, from 0 to 1.
struct AccuracyRequest {
  std::optional<LabelSource> labels;
  std::string score_command;
  std::optional<double> max_drop;
  std::optional<double> min_cosine;

  bool is_asked() const { return labels || !score_command.empty() || max_drop || min_cosine; }
};

// What the user wants done with a model's outputs.
struct OutputRequest {
  bool check = true;
  std::optional<double> tolerance;        // A relative error, in place of the check's own limits.
  std::optional<Nanoseconds> check_time;  // For one backend's runs over the given samples.
  bool locate = false;
  AccuracyRequest accuracy;
  std::vector<TensorRequest> expected;
  std::optional<double> absolute_tolerance;  // For `expected`.
  std::optional<double> relative_tolerance;  // For `expected`.
  std::vector<DumpRequest> dumps;
};

// Refuses an option that would have no effect, since its user believes that it has one.
void refuse_idle_options(const OutputRequest& request, bool has_expected, bool has_given);

}  // namespace nnlap
