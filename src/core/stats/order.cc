#include "core/stats/order.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>

namespace nnlap {

double Interval::relative_reach(double centre) const {
  return std::max(centre - low, high - centre) / centre;
}

double quantile(std::span<double> values, double fraction) {
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), below, values.end());
  const double remainder = position - std::floor(position);
  if (remainder == 0) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), remainder);
}

double median_of(std::span<const double> values) {
  std::vector<double> copy(values.begin(), values.end());
  return quantile(copy, 0.5);
}

std::optional<Interval> median_interval(std::vector<double> values) {
  // The number of values below the true median is binomial; step in while its tail is small enough.
  const auto n = static_cast<double>(values.size());
  std::size_t rank = 0;
  double log_probability = -n * std::numbers::ln2;
  for (double tail = std::exp(log_probability); tail <= 0.025; tail += std::exp(log_probability)) {
    const auto k = static_cast<double>(++rank);
    log_probability += std::log((n - k + 1) / k);
  }
  if (rank == 0) return std::nullopt;
  std::ranges::sort(values);
  return Interval{values[rank - 1], values[values.size() - rank]};
}

}  // namespace nnlap
