#pragma once

#include <map>
#include <string>

#include "core/base/clock.h"
#include "core/stats/paired.h"

namespace nnlap {

// b's time over a's. Both index the results.
struct Comparison {
  std::size_t a = 0;
  std::size_t b = 0;
  RatioEstimate estimate;                  // With no rounds if the two were timed apart.
  std::optional<RatioEstimate> by_median;  // Only where `estimate` is that of the means.
  // Of generations: the ratios of the time in each part.
  std::optional<RatioEstimate> prefill;
  std::optional<RatioEstimate> decode;
};

// What `nnlap plan` adds to a comparison. Times are in nanoseconds; indices are of the results.

enum class Goal : std::uint8_t { kLatency, kThroughput };

constexpr std::string_view name_of(Goal goal) {
  return goal == Goal::kLatency ? "latency" : "throughput";
}

// Where a split's time goes by the cost table, for one stream: the first two, less the third.
struct Forecast {
  double work = 0;  // The operators, each on its backend.
  double cuts = 0;
  double overlap = 0;
};

// Placements whose costs were wanted.
struct TrialCounts {
  std::int64_t measured = 0;
  std::int64_t cached = 0;
  std::int64_t skipped = 0;  // For want of time.
  std::int64_t failed = 0;
  std::int64_t disturbed = 0;  // Measured while throttled or disturbed: used, but not cached.
};

struct Planning {
  Goal goal = Goal::kLatency;
  std::vector<std::optional<double>> predicted;  // An inference.
  std::map<std::size_t, Forecast> forecasts;     // Of the splits.
  std::optional<std::size_t> best_single;
  std::optional<std::size_t> best_split;
  std::optional<RatioEstimate>
      confirmation;                   // The best split over the best single, in fresh rounds.
  std::optional<Comparison> rematch;  // Of two singles that the race could not tell apart.
  std::string why_no_split;
  TrialCounts trials;
  Nanoseconds budget = 0;
  Nanoseconds elapsed = 0;
};

}  // namespace nnlap
