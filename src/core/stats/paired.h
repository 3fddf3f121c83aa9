#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/stats/order.h"

// Comparing two things that were timed side by side. docs/comparing.md gives the method.
namespace nnlap {

// A time for each round of each replicate. A replicate has processes of its own, and a process can
// be a little fast or slow for its whole life, so only replicates are independent of each other.
using Replicates = std::vector<std::vector<double>>;

enum class Verdict : std::uint8_t { kFaster, kSlower, kSame, kUndecided };

inline constexpr double kSameWithin = 1.02;
inline constexpr double kUsualRisk = 0.05;

struct RatioEstimate {
  double ratio = 1;
  std::optional<Interval> interval;  // From two rounds.
  std::int64_t replicates = 0;
  std::int64_t rounds = 0;

  // The verdict on b against a: `same` if the whole interval is within the factor `same_within`.
  Verdict verdict(double same_within = kSameWithin) const;
  RatioEstimate inverted() const;
};

// The risk for each interval at which those of all the candidates against one of them, the leader
// or the baseline, hold together with 95% probability.
double risk_for_each_comparison(std::size_t candidates);

// b's time over a's in one round.
struct RoundRatio {
  double ratio = 1;
  std::optional<double> scatter;  // Of the runs within the round, as a share of their time.
};
using RoundRatios = std::vector<std::vector<RoundRatio>>;  // By replicate.

// Nothing if there are no rounds. The interval misses with probability `risk`.
std::optional<RatioEstimate> estimate_ratio(const RoundRatios& ratios, double risk);

// b over a, from the rounds that both ran.
std::optional<RatioEstimate> estimate_ratio(const Replicates& a, const Replicates& b, double risk);

// b over a for two candidates that never shared a round, from each one's ratio to a third.
RatioEstimate chain_ratios(const RatioEstimate& a_over_third, const RatioEstimate& b_over_third);

// b over a for two candidates that were timed apart, each given as a figure and its 95% interval.
RatioEstimate estimate_unpaired_ratio(double a, std::optional<Interval> a_interval, double b,
                                      std::optional<Interval> b_interval, double risk);

}  // namespace nnlap
