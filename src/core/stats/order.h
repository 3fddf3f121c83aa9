#pragma once

#include <optional>
#include <span>
#include <vector>

namespace nnlap {

struct Interval {
  double low = 0;
  double high = 0;

  bool contains(double value) const { return low <= value && value <= high; }

  // The longer arm, as a fraction of `centre`.
  double relative_reach(double centre) const;
};

// Interpolates between neighbours, as NumPy does. Reorders `values`, which must not be empty.
double quantile(std::span<double> values, double fraction);

double median_of(std::span<const double> values);

// The narrowest pair of order statistics that holds the true median with at least 95% probability,
// whatever the distribution. Assumes independent values. Nothing for fewer than six.
std::optional<Interval> median_interval(std::vector<double> values);

}  // namespace nnlap
