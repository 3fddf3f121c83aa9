#include "core/stats/by_sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/stats/student.h"

namespace nnlap {
namespace {

// The mean is a second chance to raise an alarm, so it gets a small part of the risk, and must
// part from the typical sample by this much more than chance allows.
constexpr double kShareOfRisk = 0.2;
constexpr double kLeastUnevenness = 0.02;

// What differs between two processes for their whole lives, which no sample shows.
constexpr double kBetweenProcesses = 0.03;

}  // namespace

SampleCosts costs_by_sample(std::span<const double> times, std::span<const std::uint32_t> samples) {
  if (samples.empty()) return {};
  // A counting sort, since there may be millions of runs.
  std::vector<std::size_t> ends(std::size_t{std::ranges::max(samples)} + 1);
  for (const std::uint32_t sample : samples) ++ends[sample];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
  std::vector<double> grouped(samples.size());
  for (std::size_t run = 0; run < samples.size(); ++run) grouped[ends[samples[run]]++] = times[run];

  SampleCosts costs;
  std::size_t begin = 0;
  for (std::uint32_t sample = 0; sample < ends.size(); begin = ends[sample++]) {
    const auto runs = std::span(grouped).subspan(begin, ends[sample] - begin);
    if (runs.empty()) continue;
    const double median = quantile(runs, 0.5);
    const auto quartile = runs.begin() + ((std::ssize(runs) - 1) / 4);
    std::nth_element(runs.begin(), quartile, runs.end());
    costs.push_back({sample, std::ssize(runs), *quartile, median});
  }
  return costs;
}

std::vector<std::pair<SampleCost, SampleCost>> like_samples(const SampleCosts& a,
                                                            const SampleCosts& b) {
  std::vector<std::pair<SampleCost, SampleCost>> pairs;
  auto other = b.begin();
  for (const SampleCost& cost : a) {
    while (other != b.end() && other->sample < cost.sample) ++other;
    if (other != b.end() && other->sample == cost.sample) pairs.emplace_back(cost, *other);
  }
  return pairs;
}

std::optional<RatioEstimate> uneven_mean_ratio(const SampleCosts& a, const SampleCosts& b,
                                               double risk) {
  const auto pairs = like_samples(a, b);
  if (pairs.size() < 2) return std::nullopt;
  double total_a = 0;
  double total_b = 0;
  std::int64_t runs = 0;
  std::vector<double> ratios;
  for (const auto& [first, second] : pairs) {
    total_a += first.quick;
    total_b += second.quick;
    runs += std::min(first.runs, second.runs);
    ratios.push_back(second.quick / first.quick);
  }
  const double ratio = total_b / total_a;

  // A sample that ran once may owe its whole time to the system, so its doubt is how far the ratio
  // moves without it (a jackknife). That of the others is the spread of their own runs.
  double variance = 0;
  for (const auto& [first, second] : pairs) {
    const double doubt = std::min(first.runs, second.runs) == 1
                             ? std::log((total_b - second.quick) / (total_a - first.quick) / ratio)
                             : std::hypot(std::log1p((first.median - first.quick) / total_a),
                                          std::log1p((second.median - second.quick) / total_b));
    variance += doubt * doubt;
  }
  constexpr std::int64_t kNearlyNormal = 200;
  const auto freedom = static_cast<std::size_t>(std::min(runs - 1, kNearlyNormal));
  const double reach = student_bound(freedom, risk * kShareOfRisk) * std::sqrt(variance);
  const double unevenness = std::abs(std::log(ratio / quantile(ratios, 0.5)));
  if (unevenness > reach + kLeastUnevenness) {
    const double factor = std::exp(std::hypot(reach, kBetweenProcesses));
    return RatioEstimate{ratio, Interval{ratio / factor, ratio * factor}};
  }
  return std::nullopt;
}

}  // namespace nnlap
