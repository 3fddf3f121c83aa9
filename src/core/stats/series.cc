#include "core/stats/series.h"

#include <algorithm>
#include <vector>

namespace nnlap {
namespace {

// Few stretches, so that each is long. Ten is about the least at which the interval can pass over
// one wild stretch on either side.
constexpr std::size_t kStretches = 10;
constexpr std::size_t kStretchesAtAnEnd = 3;

std::vector<double> stretch_medians(std::span<const double> series) {
  const std::size_t count = std::min(kStretches, series.size());
  std::vector<double> medians;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = i * series.size() / count;
    const std::size_t end = (i + 1) * series.size() / count;
    medians.push_back(median_of(series.subspan(first, end - first)));
  }
  return medians;
}

}  // namespace

std::optional<Interval> series_median_interval(std::span<const double> series) {
  const auto interval = median_interval(stretch_medians(series));
  if (!interval) return std::nullopt;
  const double median = median_of(series);
  return Interval{std::min(interval->low, median), std::max(interval->high, median)};
}

std::optional<double> series_drift(std::span<const double> series) {
  if (series.size() < kStretches) return std::nullopt;
  const std::vector<double> all = stretch_medians(series);
  const auto early = std::span(all).first(kStretchesAtAnEnd);
  const auto late = std::span(all).last(kStretchesAtAnEnd);
  const auto [early_low, early_high] = std::ranges::minmax(early);
  const auto [late_low, late_high] = std::ranges::minmax(late);
  const bool apart = early_high < late_low || late_high < early_low;
  const Interval ends{std::min(early_low, late_low), std::max(early_high, late_high)};
  const auto middle = std::span(all).subspan(early.size(), all.size() - early.size() - late.size());
  if (!apart || !ends.contains(median_of(middle))) return std::nullopt;
  return median_of(late) / median_of(early);
}

}  // namespace nnlap
