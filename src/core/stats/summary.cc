#include "core/stats/summary.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nnlap {
namespace {

// With these many, six or more values lie above the percentile, so that no one run decides it.
constexpr std::size_t kLeastForP90 = 64;
constexpr std::size_t kLeastForP99 = 662;

constexpr double kOutlierFence = 3;
constexpr std::size_t kBins = 24;

// The least value that over `share` of them do not pass, which is how MLPerf takes a percentile.
// One between two neighbours would be passed by too many. Reorders `values`.
double tail_value(std::span<double> values, double share) {
  const auto rank = static_cast<std::ptrdiff_t>(static_cast<double>(values.size()) * share);
  std::ranges::nth_element(values, values.begin() + rank);
  return values.begin()[rank];
}

Histogram make_histogram(std::span<const double> values, Interval range) {
  Histogram histogram{range, std::vector<std::int64_t>(kBins)};
  const double bins_per_unit = range.high > range.low ? kBins / (range.high - range.low) : 0;
  for (const double value : values) {
    if (value > range.high) {
      ++histogram.above_range;
    } else {
      const auto bin = static_cast<std::size_t>((value - range.low) * bins_per_unit);
      ++histogram.counts[std::min(bin, kBins - 1)];
    }
  }
  return histogram;
}

}  // namespace

Summary summarize(std::span<const double> values) {
  const auto n = static_cast<double>(values.size());
  Summary summary;
  summary.n = std::ssize(values);
  summary.mean = std::accumulate(values.begin(), values.end(), 0.0) / n;
  summary.min = std::ranges::min(values);
  summary.max = std::ranges::max(values);

  double logarithms = 0;
  double squares = 0;
  for (const double value : values) {
    logarithms += std::log(value);
    squares += (value - summary.mean) * (value - summary.mean);
  }
  summary.geometric_mean = std::exp(logarithms / n);
  if (values.size() > 1) summary.standard_deviation = std::sqrt(squares / (n - 1));

  std::vector<double> scratch(values.begin(), values.end());
  summary.median = quantile(scratch, 0.5);
  if (values.size() >= kLeastForP90) summary.p90 = tail_value(scratch, 0.9);
  if (values.size() >= kLeastForP99) summary.p99 = tail_value(scratch, 0.99);

  const double lower = quantile(scratch, 0.25);
  const double upper = quantile(scratch, 0.75);
  const double margin = kOutlierFence * (upper - lower);
  const Interval usual{lower - margin, upper + margin};
  summary.outliers = std::ranges::count_if(values, [&](double v) { return !usual.contains(v); });

  const double top = std::min(summary.max, std::max(usual.high, quantile(scratch, 0.95)));
  summary.histogram = make_histogram(values, {summary.min, top});
  return summary;
}

}  // namespace nnlap
