#include "core/stats/shares.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace nnlap {
namespace {

std::vector<double> counted(std::initializer_list<std::pair<double, int>> counts) {
  std::vector<double> values;
  for (const auto& [value, count] : counts) values.insert(values.end(), count, value);
  return values;
}

// The share of trials in which `estimate` of `count` draws has `truth` in its interval.
template <typename Draw>
double coverage_of(MeanOfShares (*estimate)(std::span<const double>, Grain), Grain grain, int count,
                   double truth, Draw draw) {
  constexpr int kTrials = 1000;
  std::vector<double> values(count);
  int held = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::ranges::generate(values, std::ref(draw));
    held += estimate(values, grain).interval().contains(truth) ? 1 : 0;
  }
  return static_cast<double>(held) / kTrials;
}

// Newcombe's example of a single proportion, in Statistics in Medicine 17 (1998).
TEST(Shares, WilsonMatchesThePublishedExample) {
  const Interval found =
      MeanOfShares::of_losses(counted({{1, 81}, {0, 182}}), Grain::kLumpy).interval();
  EXPECT_NEAR(found.low, 0.2553, 1e-4);
  EXPECT_NEAR(found.high, 0.3662, 1e-4);
}

// Where Tango's interval ends at zero, McNemar's statistic is the bound.
TEST(Shares, TangoAgreesWithMcNemar) {
  const auto mean =
      MeanOfShares::of_differences(counted({{1, 18}, {-1, 7}, {0, 75}}), Grain::kLumpy);
  EXPECT_NEAR(mean.interval((18.0 - 7) / 5).low, 0, 1e-9);
}

TEST(Shares, AgreeingSamplesLeaveRoomForARareLoss) {
  const std::vector<double> none(20);
  for (const auto estimate : {MeanOfShares::of_losses, MeanOfShares::of_differences}) {
    const MeanOfShares mean = estimate(none, Grain::kLumpy);
    EXPECT_NEAR(mean.interval().high, 0.161, 1e-3);
    EXPECT_EQ(mean.samples_to_settle(0.01), 381);
    EXPECT_EQ(mean.samples_to_settle(0), std::nullopt);
  }
  EXPECT_LE(MeanOfShares::of_losses(std::vector<double>(381), Grain::kLumpy).interval().high, 0.01);
  EXPECT_GT(MeanOfShares::of_losses(std::vector<double>(380), Grain::kLumpy).interval().high, 0.01);
}

TEST(Shares, SixteenSamplesSettleASmallSmoothLossButFourDoNot) {
  const auto high = [](int each) {
    return MeanOfShares::of_losses(counted({{0.001, each}, {0.002, each}}), Grain::kSmooth)
        .interval()
        .high;
  };
  EXPECT_LT(high(8), 0.003);
  EXPECT_GT(high(2), 0.1);
}

TEST(Shares, PairedIntervalsHoldTheTrueDifference) {
  std::mt19937_64 random(1);
  for (const auto& [up, down] : {std::pair(0.002, 0.0), {0.02, 0.01}, {0.05, 0.0}, {0.2, 0.3}}) {
    for (const int count : {20, 100, 600}) {
      std::discrete_distribution<int> outcome({down, 1 - up - down, up});
      EXPECT_GE(coverage_of(MeanOfShares::of_differences, Grain::kLumpy, count, up - down,
                            [&] { return outcome(random) - 1; }),
                0.91)
          << up << " " << down << " " << count;
    }
  }
}

TEST(Shares, IntervalsHoldTheMeanOfSkewedLosses) {
  std::mt19937_64 random(2);
  for (const double spread : {0.3, 1.0, 1.5}) {
    for (const int count : {4, 10, 16, 100, 500}) {
      std::lognormal_distribution<double> loss(std::log(1e-4), spread);
      const double truth = 1e-4 * std::exp(spread * spread / 2);
      const auto draw = [&] { return loss(random); };
      for (const auto estimate : {MeanOfShares::of_losses, MeanOfShares::of_differences}) {
        EXPECT_GE(coverage_of(estimate, Grain::kSmooth, count, truth, draw), 0.92)
            << spread << " " << count;
      }
    }
  }
}

TEST(Shares, IntervalsHoldTheMeanOfRarePartialLosses) {
  std::mt19937_64 random(3);
  std::uniform_real_distribution<double> unit;
  for (const double rate : {0.01, 0.1, 0.6}) {
    for (const int count : {10, 50, 400}) {
      EXPECT_GE(coverage_of(MeanOfShares::of_losses, Grain::kLumpy, count, rate / 2,
                            [&] { return unit(random) < rate ? unit(random) : 0; }),
                0.94)
          << rate << " " << count;
    }
  }
}

}  // namespace
}  // namespace nnlap
