#pragma once

#include <cstddef>
#include <span>

namespace nnlap {

// Values of one cluster may depend on each other; those of different clusters do not.
struct WeightedValue {
  double value = 0;
  double weight = 1;
  std::size_t cluster = 0;
};

struct Centre {
  double value = 0;
  double standard_error = 0;  // With one degree of freedom fewer than there are clusters.
};

// Cauchy's M-estimate of location, with a jackknife over the clusters. Ratios of times have a sharp
// peak and very long tails, on which this is several times as precise as a mean of medians.
//
// The clusters must be numbered from 0, in order, and there must be two or more.
Centre robust_centre(std::span<const WeightedValue> values);

}  // namespace nnlap
