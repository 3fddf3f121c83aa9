#include "host/history/rise.h"

#include <algorithm>
#include <cmath>

namespace nnlap {
namespace {

// A rise must be this many times the greatest fall, in logarithms.
constexpr double kFallsInARise = 2;

// From any point to any later one.
double greatest_fall(std::span<const NightlyValue> series) {
  double peak = 0;
  double factor = 1;
  for (const NightlyValue& night : series) {
    peak = std::max(peak, night.value);
    factor = std::max(factor, peak / night.value);
  }
  return std::log(factor);
}

}  // namespace

std::optional<std::size_t> find_rise(std::span<const NightlyValue> series, double threshold) {
  if (series.empty()) return std::nullopt;
  const NightlyValue& first = series.front();
  const NightlyValue& last = series.back();
  const auto rise_to = [&](const NightlyValue& night) {
    return std::log(night.value / first.value);
  };
  const double least = std::log1p(threshold);
  const double reach = std::hypot(std::log1p(first.reach), std::log1p(last.reach));
  if (rise_to(last) <= std::max({least, reach, kFallsInARise * greatest_fall(series)}))
    return std::nullopt;
  std::size_t since = series.size() - 1;
  while (rise_to(series[since - 1]) > least) --since;
  return since;
}

}  // namespace nnlap
