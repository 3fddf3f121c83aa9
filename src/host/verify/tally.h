#pragma once

#include "host/verify/survey.h"

namespace nnlap::verify {

// Over some of a tensor's elements. All but the counts and the peak are sums of squares.
struct Sums {
  double count = 0;
  double zeros = 0;      // In the reference.
  double magnitude = 0;  // Of the reference.
  double movement = 0;   // From the reference to its foil.
  double error = 0;      // From the reference to the actual value, less the slack.
  double stale = 0;      // What `error` would be, had the foil been given instead.
  double noise = 0;      // What `error` would be, had the dithered value been given instead.
  double peak_error = 0;

  void add(const Sums& more) {
    count += more.count;
    zeros += more.zeros;
    magnitude += more.magnitude;
    movement += more.movement;
    error += more.error;
    stale += more.stale;
    noise += more.noise;
    peak_error = std::max(peak_error, more.peak_error);
  }
  double mean_of(double Sums::* squares) const;  // The root mean square.
};

// How to measure the distance between two elements.
struct Ruler {
  // The slack: so much of any distance is put down to the last rounding.
  double absolute_slack = 0;
  double relative_slack = 0;

  // If set, elements are probabilities, and distances are between their logits. Those nearer to 0
  // or 1 than these floors count as almost equal.
  std::optional<Range> logit_floors;

  Range magnitudes{0, std::numeric_limits<double>::infinity()};  // Other elements are left out.
  bool coarse = false;
};

// A slice is all the elements, in every sample, that have one index on one axis. Which axis holds
// the channels is not known, so each has its slices.
struct Tally {
  Sums whole;
  double peak_noise = 0;
  std::vector<Sums> by_sample;
  std::vector<std::vector<Sums>> by_axis;  // Empty for an axis of one element.
};

// A longer axis starts on its slices again, so that a tally stays small.
inline constexpr std::int64_t kMostSlices = 1 << 16;

// The actual tensors must have the reference's counts. Elements that are not finite are left out.
Tally take_tally(const Evidence& evidence, const Ruler& ruler);

}  // namespace nnlap::verify
