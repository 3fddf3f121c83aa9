#include "core/stats/paired.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/stats/student.h"

namespace nnlap {
namespace {

constexpr double kNoiseFloor = 1.01;

// With fewer replicates, their scatter says little. The rounds' is used, with this allowance at 95%
// for what differs between two processes, or with the replicates' range if that is more.
constexpr std::size_t kEnoughReplicates = 5;
constexpr double kProcessAllowance = 0.03;

struct Estimate {
  double centre = 0;
  std::optional<double> reach;
};

// Tukey and McLaughlin's interval, which a few wild values neither move nor widen.
Estimate trimmed_mean(std::vector<double> values, double risk) {
  std::ranges::sort(values);
  const std::size_t count = values.size();
  const std::size_t cut = count < 3 ? 0 : (count - 3) / 5;
  const auto kept = std::span(values).subspan(cut, count - (2 * cut));
  const auto size = static_cast<double>(kept.size());
  Estimate estimate{std::reduce(kept.begin(), kept.end()) / size};
  if (count == 1) return estimate;

  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(count);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  estimate.reach = student_bound(kept.size() - 1, risk) * std::sqrt(squares / (size * (size - 1)));
  return estimate;
}

// How much wider a normal interval is at `risk` than at 95%.
double widening(double risk) {
  constexpr std::size_t kNearlyNormal = 200;
  return student_bound(kNearlyNormal, risk) / student_bound(kNearlyNormal, kUsualRisk);
}

RatioEstimate from_logarithm(const Estimate& estimate) {
  RatioEstimate ratio{std::exp(estimate.centre)};
  if (const auto reach = estimate.reach) {
    constexpr double kBoundless = 20;  // Keeps both ends finite.
    const double factor = std::exp(std::min(*reach, kBoundless));
    ratio.interval = {ratio.ratio / factor, ratio.ratio * factor};
  }
  return ratio;
}

}  // namespace

Verdict RatioEstimate::verdict(double same_within) const {
  if (!interval) return Verdict::kUndecided;
  if (interval->low > 1 && ratio > kNoiseFloor) return Verdict::kSlower;
  if (interval->high < 1 && ratio < 1 / kNoiseFloor) return Verdict::kFaster;
  const bool narrow = interval->low > 1 / same_within && interval->high < same_within;
  return narrow ? Verdict::kSame : Verdict::kUndecided;
}

RatioEstimate RatioEstimate::inverted() const {
  RatioEstimate inverse{1 / ratio, std::nullopt, replicates, rounds};
  if (interval) inverse.interval = {1 / interval->high, 1 / interval->low};
  return inverse;
}

double risk_for_each_pair(std::size_t contestants) {
  return kUsualRisk /
         static_cast<double>(std::max<std::size_t>(1, contestants * (contestants - 1) / 2));
}

std::optional<RatioEstimate> estimate_ratio(const Replicates& a, const Replicates& b, double risk) {
  Replicates ratios(std::min(a.size(), b.size()));
  for (std::size_t replicate = 0; replicate < ratios.size(); ++replicate) {
    for (std::size_t i = 0; i < std::min(a[replicate].size(), b[replicate].size()); ++i)
      ratios[replicate].push_back(b[replicate][i] / a[replicate][i]);
  }
  return estimate_ratio(ratios, risk);
}

std::optional<RatioEstimate> estimate_ratio(const Replicates& ratios, double risk) {
  std::vector<double> by_round;
  std::vector<double> by_replicate;
  for (const std::vector<double>& replicate : ratios) {
    for (const double ratio : replicate) by_round.push_back(std::log(ratio));
    if (!replicate.empty())
      by_replicate.push_back(median_of(std::span(by_round).last(replicate.size())));
  }
  if (by_replicate.empty()) return std::nullopt;

  const bool enough = by_replicate.size() >= kEnoughReplicates;
  Estimate estimate = trimmed_mean(enough ? by_replicate : by_round, risk);
  if (!enough && estimate.reach) {
    const auto [lowest, highest] = std::ranges::minmax(by_replicate);
    const double allowance = std::max(kProcessAllowance, highest - lowest);
    estimate.reach =
        std::hypot(*estimate.reach, allowance * widening(risk) / std::sqrt(by_replicate.size()));
  }
  RatioEstimate ratio = from_logarithm(estimate);
  ratio.replicates = std::ssize(by_replicate);
  ratio.rounds = std::ssize(by_round);
  return ratio;
}

RatioEstimate estimate_unpaired_ratio(double a, std::optional<Interval> a_interval, double b,
                                      std::optional<Interval> b_interval, double risk) {
  Estimate estimate{std::log(b / a)};
  if (a_interval && b_interval) {
    estimate.reach =
        widening(risk) * std::hypot(a_interval->relative_reach(a), b_interval->relative_reach(b));
  }
  return from_logarithm(estimate);
}

}  // namespace nnlap
