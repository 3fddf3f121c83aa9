#include "core/stats/shares.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nnlap {
namespace {

// A smooth score's unseen sample lies this many times the range of those seen beyond them. Fewer
// samples than kLeastToSetScale say too little of that range.
constexpr double kRangesBeyond = 2;
constexpr double kLeastToSetScale = 10;

constexpr double kMostSamplesToSettle = 1e9;

Interval wilson_interval(double share, double count, double bound) {
  const double weight = bound * bound / count;
  const double centre = (share + (weight / 2)) / (1 + weight);
  const double reach =
      bound * std::sqrt(((share * (1 - share)) + (weight / 4)) / count) / (1 + weight);
  return {share == 0 ? 0 : centre - reach, share == 1 ? 1 : centre + reach};
}

// The upper end of Tango's score interval (Statistics in Medicine 17, 1998) for `up - down`, which
// are the shares of the pairs that differ either way.
double tango_high(double up, double down, double count, double bound) {
  const auto is_refuted = [&](double difference) {
    const double b = -up - down + ((2 - up + down) * difference);
    const double c = -down * difference * (1 - difference);
    const double likeliest_down = (std::sqrt(std::max(0.0, (b * b) - (8 * c))) - b) / 4;
    const double variance = ((2 * likeliest_down) + (difference * (1 - difference))) / count;
    return difference - (up - down) > bound * std::sqrt(std::max(0.0, variance));
  };
  constexpr int kHalvings = 50;
  double inside = up - down;
  double outside = 1;
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = std::midpoint(inside, outside);
    (is_refuted(middle) ? outside : inside) = middle;
  }
  return outside;
}

}  // namespace

MeanOfShares MeanOfShares::of_losses(std::span<const double> losses, Grain grain) {
  return {losses, grain, 0};
}

MeanOfShares MeanOfShares::of_differences(std::span<const double> differences, Grain grain) {
  return {differences, grain, -1};
}

MeanOfShares::MeanOfShares(std::span<const double> values, Grain grain, double least)
    : least_(least),
      count_(static_cast<double>(values.size())),
      mean_(std::accumulate(values.begin(), values.end(), 0.0) / count_),
      unseen_{least, 1} {
  double fractions = 0;
  for (const double value : values) {
    const double deviation = value - mean_;
    variance_ += deviation * deviation / count_;
    third_moment_ += deviation * deviation * deviation / count_;
    fractions += value == std::trunc(value) ? 0 : 1;
  }
  is_binary_ = grain == Grain::kLumpy && fractions == 0;
  // A score that moves a little on most samples, as a mask's share of equal pixels does, is smooth.
  if (grain == Grain::kLumpy && 2 * fractions <= count_) return;
  const auto [lowest, highest] = std::ranges::minmax(values);
  const double beyond = kRangesBeyond * (highest - (least == 0 ? 0 : lowest));
  unseen_ = {least == 0 ? 0 : std::max(least, lowest - beyond), std::min(1.0, highest + beyond)};
}

// The bootstrap's mean has Dirichlet weights, so its moments follow from those of the values. Its
// quantile is that of the gamma law with the same three, by Wilson and Hilferty's cube.
double MeanOfShares::gaffke_end(double count, double unseen, double bound) const {
  const double points = count + 1;
  const double mean = ((count * mean_) + unseen) / points;
  const double shift = mean_ - mean;
  const double far = unseen - mean;
  const double second = ((count * (variance_ + (shift * shift))) + (far * far)) / points;
  const double third = ((count * (third_moment_ + (3 * shift * variance_) + std::pow(shift, 3))) +
                        std::pow(far, 3)) /
                       points;
  const double spread = std::sqrt(second / (points + 1));
  if (!std::isnormal(std::pow(spread, 3))) return mean;
  const double sixth_of_skew = third / (3 * (points + 1) * (points + 2) * std::pow(spread, 3));
  const double root = bound - sixth_of_skew;
  const double step = sixth_of_skew * root;
  return mean + (spread * root * (1 + step + (step * step / 3)));
}

Interval MeanOfShares::interval_from(double count, double bound) const {
  if (is_binary_ && least_ == 0) return wilson_interval(mean_, count, bound);
  if (is_binary_) {
    const double differing = variance_ + (mean_ * mean_);
    const double up = std::max(0.0, (differing + mean_) / 2);
    const double down = std::max(0.0, (differing - mean_) / 2);
    return {-tango_high(down, up, count, bound), tango_high(up, down, count, bound)};
  }
  const Interval unseen = count < kLeastToSetScale ? Interval{least_, 1} : unseen_;
  return {std::max(least_, std::min(mean_, gaffke_end(count, unseen.low, -bound))),
          std::min(1.0, std::max(mean_, gaffke_end(count, unseen.high, bound)))};
}

std::optional<std::int64_t> MeanOfShares::samples_to_settle(double limit) const {
  const auto settles = [&](double count) {
    const auto [low, high] = interval_from(count, kUsualBound);
    return high <= limit || low > limit;
  };
  if (!settles(kMostSamplesToSettle)) return std::nullopt;
  double too_few = count_ - 1;
  double enough = kMostSamplesToSettle;
  while (enough - too_few > 1) {
    const double middle = std::floor(std::midpoint(too_few, enough));
    (settles(middle) ? enough : too_few) = middle;
  }
  return static_cast<std::int64_t>(enough);
}

}  // namespace nnlap
