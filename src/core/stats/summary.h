#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/stats/order.h"

// The stats module turns times into figures with intervals. Every function is pure, and gives
// nothing where the values are too few to support an answer.
//
// Call `summarize` for one candidate's times, and series.h for the interval and drift of their
// median. To compare two candidates, collect their rounds in a Duel (duel.h), whose RatioEstimate
// (paired.h) gives the verdict.
namespace nnlap {

// Equal bins over `range`, which ends early if a few very large values would flatten the picture.
struct Histogram {
  Interval range;
  std::vector<std::int64_t> counts;
  std::int64_t above_range = 0;
};

// What the samples cannot support is absent rather than guessed. No value is left out.
struct Summary {
  std::int64_t n = 0;
  double median = 0;
  double mean = 0;
  double geometric_mean = 0;
  double min = 0;
  double max = 0;
  std::optional<double> standard_deviation;  // From 2 values.
  std::optional<double> p90;                 // From 64.
  std::optional<double> p99;                 // From 662.
  std::int64_t outliers = 0;                 // Over 3 interquartile ranges outside the quartiles.
  Histogram histogram;
};

// `values` must not be empty or negative.
Summary summarize(std::span<const double> values);

}  // namespace nnlap
