#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/stats/by_sample.h"

namespace nnlap {

// What one candidate did in one round of a race.
struct RoundTimes {
  double time = 0;       // Of an inference, over the whole round.
  SampleCosts samples;   // Empty if there is only one.
  bool by_rate = false;  // `time` comes from a throughput, which no sample's time can replace.
  std::optional<double> scatter;  // Of its runs, as a share of their time.
};

// The rounds that two candidates both ran, each compared on the samples that both reached in it.
class Duel {
 public:
  void add(std::size_t replicate, const RoundTimes& a, const RoundTimes& b);

  // Every estimate is b's time over a's, and is absent before the first round.
  std::optional<RatioEstimate> by_median(double risk) const;

  // Nothing unless the means tell another story than the medians; see uneven_mean_ratio.
  std::optional<RatioEstimate> by_mean(double risk) const;

  // The estimate to go by: the mean's if there is one, since the mean is what the samples cost in
  // all, and otherwise the median's.
  std::optional<RatioEstimate> estimate(double risk) const;

 private:
  RoundRatios ratios_;
  // An entry for each like sample of each round.
  std::vector<std::uint32_t> samples_;
  std::vector<double> times_a_;
  std::vector<double> times_b_;
  std::vector<std::uint8_t> entries_;  // By sample.
};

}  // namespace nnlap
