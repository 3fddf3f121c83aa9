#include "core/stats/paired.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/stats/robust_centre.h"
#include "core/stats/student.h"

namespace nnlap {
namespace {

constexpr double kNoiseFloor = 1.01;

// A race looks at its interval many times, so a difference must clear 1 by this much.
constexpr double kClearance = 1.005;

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

// A round in which the runs agreed met a steady machine, and says more than one in which they did
// not.
std::vector<WeightedValue> weigh_rounds(const RoundRatios& ratios) {
  constexpr double kLeastScatter = 0.002;
  std::vector<double> scatters;
  for (const std::vector<RoundRatio>& replicate : ratios) {
    for (const RoundRatio& round : replicate) {
      if (round.scatter) scatters.push_back(*round.scatter);
    }
  }
  const double usual = std::max(kLeastScatter, scatters.empty() ? 0 : quantile(scatters, 0.5));
  std::vector<WeightedValue> values;
  std::size_t cluster = 0;
  for (const std::vector<RoundRatio>& replicate : ratios) {
    for (const auto& [ratio, scatter] : replicate)
      values.push_back(
          {std::log(ratio), 1 / (0.25 + std::pow(scatter.value_or(usual) / usual, 2)), cluster});
    cluster += replicate.empty() ? 0 : 1;
  }
  return values;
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
  if (interval->low > kClearance && ratio > kNoiseFloor) return Verdict::kSlower;
  if (interval->high < 1 / kClearance && ratio < 1 / kNoiseFloor) return Verdict::kFaster;
  const bool narrow = interval->low > 1 / same_within && interval->high < same_within;
  return narrow ? Verdict::kSame : Verdict::kUndecided;
}

RatioEstimate RatioEstimate::inverted() const {
  RatioEstimate inverse{1 / ratio, std::nullopt, replicates, rounds};
  if (interval) inverse.interval = {1 / interval->high, 1 / interval->low};
  return inverse;
}

double risk_for_each_comparison(std::size_t candidates) {
  return kUsualRisk / static_cast<double>(std::max<std::size_t>(candidates, 2) - 1);
}

std::optional<RatioEstimate> estimate_ratio(const Replicates& a, const Replicates& b, double risk) {
  RoundRatios ratios(std::min(a.size(), b.size()));
  for (std::size_t replicate = 0; replicate < ratios.size(); ++replicate) {
    for (std::size_t i = 0; i < std::min(a[replicate].size(), b[replicate].size()); ++i)
      ratios[replicate].push_back({b[replicate][i] / a[replicate][i]});
  }
  return estimate_ratio(ratios, risk);
}

std::optional<RatioEstimate> estimate_ratio(const RoundRatios& ratios, double risk) {
  std::vector<double> by_round;
  std::vector<double> by_replicate;
  for (const std::vector<RoundRatio>& replicate : ratios) {
    for (const RoundRatio& round : replicate) by_round.push_back(std::log(round.ratio));
    if (!replicate.empty())
      by_replicate.push_back(median_of(std::span(by_round).last(replicate.size())));
  }
  if (by_replicate.empty()) return std::nullopt;

  Estimate estimate;
  if (by_replicate.size() >= kEnoughReplicates) {
    const auto [centre, standard_error] = robust_centre(weigh_rounds(ratios));
    estimate = {centre, student_bound(by_replicate.size() - 1, risk) * standard_error};
  } else if (estimate = trimmed_mean(by_round, risk); estimate.reach) {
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

RatioEstimate chain_ratios(const RatioEstimate& a_over_third, const RatioEstimate& b_over_third) {
  Estimate estimate{std::log(b_over_third.ratio / a_over_third.ratio)};
  if (a_over_third.interval && b_over_third.interval) {
    estimate.reach = std::hypot(std::log(a_over_third.interval->high / a_over_third.ratio),
                                std::log(b_over_third.interval->high / b_over_third.ratio));
  }
  return from_logarithm(estimate);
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
