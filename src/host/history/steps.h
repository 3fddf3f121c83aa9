#pragma once

#include <span>
#include <vector>

#include "core/stats/paired.h"

// Where a figure that was measured night after night moved to another level. A pure function;
// docs/history.md gives the method.
//
// Separate runs differ by more than their own intervals say, and now and then one is far out. So
// the noise is taken from the series itself, and no one point can count for more than a fixed sum.
namespace nnlap {

struct NightlyValue {
  double value = 1;  // Above zero.
  double reach = 0;  // Of its 95% interval, as a share of the value.
};

// A stretch of the series, from `first` up to but not including `end`.
struct SeriesLevel {
  std::size_t first = 0;
  std::size_t end = 0;
  double value = 0;  // The median.
};

struct SeriesStep {
  enum class Kind : std::uint8_t {
    kSudden,
    kGradual,     // Most of the difference built up over the levels on either side.
    kUnconfirmed  // Only the last point has the new level, so it may be a spike.
  };

  Kind kind = Kind::kSudden;
  RatioEstimate estimate;  // The later level over the earlier.
  // The later level could as well begin at any point from `earliest` to `latest`.
  std::size_t earliest = 0;
  std::size_t latest = 0;
};

struct Staircase {
  std::vector<SeriesLevel> levels;  // They cover the series.
  std::vector<SeriesStep> steps;    // Each leads from the level of its index to the next.
};

// Neighbouring levels differ by more than the share `threshold`, and by more than the noise.
Staircase find_steps(std::span<const NightlyValue> series, double threshold);

}  // namespace nnlap
