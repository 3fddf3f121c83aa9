#pragma once

#include <map>
#include <string>

#include "core/base/clock.h"
#include "core/plan/backend_spec.h"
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

// Operators that have no matrix operator before them, or none after them.
enum class ModelEnd : std::uint8_t { kNeither, kInput, kOutput };

constexpr std::string_view name_of(ModelEnd end) {
  if (end == ModelEnd::kNeither) return "inner";
  return end == ModelEnd::kInput ? "preprocessing" : "postprocessing";
}

// Operators that cost a backend much, by its profile.
struct SlowSpot {
  std::string backend;
  std::string operators;  // "0-12,15".
  std::string type;       // If one takes most of the time.
  double time = 0;
  double share = 0;            // Of the backend's whole time.
  std::string faster_backend;  // Empty if none is much faster at them.
  std::optional<double> faster_time;
  ModelEnd end = ModelEnd::kNeither;
};

struct SettingTrial {
  BackendSpec backend;
  double ratio = 1;  // Its time over that of the best single backend so far.
};

// A backend that was not timed.
struct LeftOut {
  std::string label;
  std::string reason;
};

// Profiles and placements whose costs were wanted.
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
  std::optional<Comparison> rematch;  // The two best singles, in fresh rounds.
  std::string why_no_split;
  std::optional<double> gain_bound;  // Over the best single, for any split with free cuts.
  std::vector<SlowSpot> slow_spots;
  std::vector<SettingTrial> settings;
  std::vector<LeftOut> left_out;
  TrialCounts trials;
  Nanoseconds budget = 0;
  Nanoseconds elapsed = 0;
};

}  // namespace nnlap
