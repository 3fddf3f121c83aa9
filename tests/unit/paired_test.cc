#include "core/stats/paired.h"

#include <gtest/gtest.h>

#include "core/stats/student.h"
#include "simulated_race.h"

namespace nnlap {
namespace {

TEST(Student, MatchesThePublishedTable) {
  EXPECT_NEAR(student_bound(1, 0.05), 12.706, 0.001);
  EXPECT_NEAR(student_bound(2, 0.05), 4.303, 0.001);
  EXPECT_NEAR(student_bound(5, 0.01), 4.032, 0.001);
  EXPECT_NEAR(student_bound(10, 0.001), 4.587, 0.001);
  EXPECT_NEAR(student_bound(120, 0.05), 1.980, 0.001);
}

TEST(Paired, IntervalsHoldTheTrueRatio) {
  std::mt19937_64 random(1);
  for (const Disturbance& disturbance : kDisturbances) {
    for (const int replicates : {3, 6, 15}) {
      int held = 0;
      for (int trial = 0; trial < 500; ++trial) {
        held += simulate_race(disturbance, 1.03, replicates, 0.05, random).interval->contains(1.03)
                    ? 1
                    : 0;
      }
      EXPECT_GE(held, 450) << disturbance.name << ", " << replicates << " replicates";
    }
  }
}

TEST(Paired, FindsThreePercentAmongProcessesThatDiffer) {
  std::mt19937_64 random(2);
  int found = 0;
  for (int trial = 0; trial < 200; ++trial) {
    found += simulate_race(kDisturbances[2], 1.03, 12, 0.05, random).verdict() == Verdict::kSlower
                 ? 1
                 : 0;
  }
  EXPECT_GE(found, 190);
}

TEST(Paired, DriftThatBothMeetCancels) {
  const Replicates a(6, {1, 2, 4, 8});
  const Replicates b(6, {1.5, 3, 6, 12, 100});
  const RatioEstimate estimate = *estimate_ratio(a, b, 0.05);
  EXPECT_NEAR(estimate.interval->low, 1.5, 1e-9);
  EXPECT_EQ(estimate.rounds, 24);
  EXPECT_EQ(estimate.inverted().verdict(), Verdict::kFaster);
}

TEST(Paired, OnePairOfProcessesCannotShowASmallDifference) {
  const RatioEstimate estimate =
      *estimate_ratio({std::vector(100, 1.0)}, {std::vector(100, 1.02)}, 0.05);
  EXPECT_EQ(estimate.verdict(), Verdict::kUndecided);
}

TEST(Paired, ADifferenceBelowTheNoiseFloorIsTheSame) {
  EXPECT_EQ((RatioEstimate{1.005, Interval{1.004, 1.006}}).verdict(), Verdict::kSame);
  EXPECT_EQ((RatioEstimate{1.005, Interval{0.9, 1.1}}).verdict(), Verdict::kUndecided);
  EXPECT_EQ((RatioEstimate{2}).verdict(), Verdict::kUndecided);
}

TEST(Paired, TheComparisonsAgainstTheLeaderShareTheRisk) {
  EXPECT_DOUBLE_EQ(risk_for_each_comparison(2), 0.05);
  EXPECT_DOUBLE_EQ(risk_for_each_comparison(5), 0.0125);
}

TEST(Paired, WildRoundsNeitherMoveTheRatioNorWidenItsInterval) {
  std::mt19937_64 random(3);
  std::normal_distribution<double> noise(0, 0.01);
  RoundRatios ratios(8);
  for (auto& replicate : ratios) {
    const int wild = static_cast<int>(random() % 8);  // Of 16.
    for (int round = 0; round < 16; ++round)
      replicate.push_back({1.03 * std::exp(noise(random)) * (round < wild ? 2 : 1)});
  }
  const RatioEstimate estimate = *estimate_ratio(ratios, 0.05);
  EXPECT_GT(estimate.interval->low, 1.02);
  EXPECT_LT(estimate.interval->high, 1.04);
}

TEST(Paired, AChainIsLessSureThanEitherOfItsLinks) {
  const RatioEstimate chained =
      chain_ratios({2, Interval{2 / 1.03, 2 * 1.03}}, {3, Interval{3 / 1.04, 3 * 1.04}});
  EXPECT_DOUBLE_EQ(chained.ratio, 1.5);
  EXPECT_NEAR(chained.interval->high, 1.5 * 1.05, 0.001);
}

}  // namespace
}  // namespace nnlap
