#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/stats/order.h"

// Means over samples of scores that lie from 0 to 1. docs/accuracy.md gives the method.
namespace nnlap {

// What the samples that were seen tell of one that was not.
enum class Grain : std::uint8_t {
  kLumpy,   // Most samples lose nothing, and any may lose all: a class is right or wrong.
  kSmooth,  // Every sample loses a little, as by rounding, so the losses seen set the scale.
};

// Standard normal bounds, for intervals of 95% and of 99.9%.
inline constexpr double kUsualBound = 1.959964;
inline constexpr double kStrictBound = 3.290527;

// A mean and its interval. For scores of 0 or 1, the interval is Wilson's, or Tango's if they are
// paired. For other scores it is Gaffke's: each end is a quantile of the Bayesian bootstrap of the
// samples and of one more, which lies as far that way as an unseen sample might.
class MeanOfShares {
 public:
  // Each loss is from 0 to 1. There must be one at least.
  static MeanOfShares of_losses(std::span<const double> losses, Grain grain);

  // Each difference is between two scores of one sample. There must be one at least.
  static MeanOfShares of_differences(std::span<const double> differences, Grain grain);

  double mean() const { return mean_; }
  Interval interval(double bound = kUsualBound) const { return interval_from(count_, bound); }

  // How many samples like these would put the whole interval on one side of `limit`. Nothing if the
  // mean is too near the limit for any real dataset to do that.
  std::optional<std::int64_t> samples_to_settle(double limit) const;

 private:
  MeanOfShares(std::span<const double> values, Grain grain, double least);

  Interval interval_from(double count, double bound) const;
  double gaffke_end(double count, double unseen, double bound) const;

  double least_;  // That a value can be: 0 or -1.
  double count_;
  double mean_ = 0;
  double variance_ = 0;
  double third_moment_ = 0;
  bool is_binary_ = false;
  Interval unseen_;  // Where one more value might lie.
};

}  // namespace nnlap
