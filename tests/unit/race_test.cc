// Races of several, and the planner's cost rounds.

#include <gmock/gmock.h>

#include <random>

#include "host/measure/until_settled.h"
#include "host/planner/cost_rounds.h"
#include "made_up_device.h"

namespace nnlap {
namespace {

using testing::ElementsAre;

constexpr Nanoseconds kTenth = kMillisecond / 10;

Samples race_on(MadeUpDevice& device, const TimingRequest& request = {},
                const Inspection& inspect = {}) {
  UntilSettled rule(request, {}, device.candidates);
  return device.sample(rule, inspect);
}

MadeUpDevice with_times(std::initializer_list<Nanoseconds> times) {
  std::vector<MadeUpEngine> engines;
  for (const Nanoseconds time : times) engines.push_back(taking(time));
  return MadeUpDevice(engines);
}

MadeUpEngine crashing_after(Nanoseconds moment, Nanoseconds time) {
  return {[=](const Moment& at) {
    if (at.time >= moment) throw engine_error("it crashed");
    return time;
  }};
}

double ratio_in(const Samples& samples, std::size_t a, std::size_t b) {
  return samples.duels.ratio(a, b, samples.risk())->ratio;
}

std::vector<bool> dropped_in(const Samples& samples) {
  std::vector<bool> dropped;
  for (const Series& series : samples.series)
    dropped.push_back(series.stop_reason == StopReason::kDropped);
  return dropped;
}

TEST(Race, OneSeedGivesOneOrderAndEachRoundIsFollowedByItsReverse) {
  const auto order_for = [](std::uint64_t seed) {
    MadeUpDevice device = with_times({kMillisecond, kMillisecond, kMillisecond});
    device.settings.seed = seed;
    race_on(device, {.runs = 48});
    std::vector<std::size_t> order;
    for (const auto& [index, request] : device.turns) order.push_back(index);
    return order;
  };
  const std::vector<std::size_t> order = order_for(1);
  ASSERT_EQ(order.size(), 3 * 48);
  EXPECT_EQ(order, order_for(1));
  EXPECT_NE(order, order_for(2));
  for (std::size_t i = 0; i < order.size(); ++i)
    EXPECT_EQ(order[i], order[(i / 6 * 6) + 5 - (i % 6)]);
}

TEST(Race, HopelessCandidatesLeaveAfterAFewRunsButTheRunnerUpStays) {
  MadeUpDevice device =
      with_times({100 * kMillisecond, 5 * kMillisecond, 8 * kMillisecond, 10 * kMillisecond});
  const Samples samples = race_on(device);
  EXPECT_THAT(dropped_in(samples), ElementsAre(true, false, false, true));
  EXPECT_EQ(samples.series[0].runs, 2);
  EXPECT_EQ(samples.series[3].blocks.size(), 4);
  EXPECT_EQ(samples.series[1].stop_reason, StopReason::kSteady);
  EXPECT_LT(device.time, 3 * kSecond);
}

TEST(Race, TimeGoesToTheCloseOnes) {
  std::mt19937 random(1);
  const auto noisy = [&](double milliseconds) {
    return MadeUpEngine{[&random, milliseconds](const Moment&) {
      return std::llround(milliseconds * kMillisecond *
                          std::lognormal_distribution(0.0, 0.1)(random));
    }};
  };
  MadeUpDevice device({noisy(5), noisy(5.08), noisy(5.7)});
  const Samples samples = race_on(device);
  EXPECT_EQ(samples.series[2].stop_reason, StopReason::kSteady);
  EXPECT_LT(2 * samples.series[2].runs, samples.series[1].runs);
}

TEST(Race, ProcessesThatAreFastOrSlowForLifeSeldomGiveAFalseVerdict) {
  std::mt19937 random(1);
  int false_verdicts = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const auto two_minded = [&] {
      return MadeUpEngine{[&random, slow = false](const Moment& at) mutable {
        if (at.run == 0) slow = random() % 2 == 0;
        return std::llround((slow ? 10.5 : 10) * kMillisecond *
                            std::lognormal_distribution(0.0, 0.002)(random));
      }};
    };
    MadeUpDevice device({two_minded(), two_minded()});
    const Verdict verdict = race_on(device).comparisons().front().estimate.verdict();
    false_verdicts += verdict == Verdict::kFaster || verdict == Verdict::kSlower ? 1 : 0;
  }
  EXPECT_LE(false_verdicts, 6);
}

TEST(Race, LaterWorkersWarmUpForAsLongAsTheFirstNeeded) {
  const auto slow_at_first = [](const Moment& at) {
    return kMillisecond + (std::max<std::int64_t>(100 - at.run, 0) * 2 * kTenth);
  };
  MadeUpDevice device({taking(kMillisecond), {slow_at_first}});
  EXPECT_NEAR(ratio_in(race_on(device), 0, 1), 1, 0.001);
}

TEST(Race, DroppedCandidatesReturnWhenThoseThatBeatThemCrash) {
  MadeUpDevice device({crashing_after(kSecond, kMillisecond), crashing_after(kSecond, 11 * kTenth),
                       taking(5 * kMillisecond), taking(6 * kMillisecond)});
  const Samples samples = race_on(device);
  EXPECT_TRUE(samples.series[0].error && samples.series[1].error);
  EXPECT_EQ(samples.series[2].stop_reason, StopReason::kSteady);
  EXPECT_EQ(samples.series[3].stop_reason, StopReason::kSteady);
  ASSERT_EQ(samples.comparisons().size(), 1);
  EXPECT_EQ(samples.comparisons().front().estimate.verdict(), Verdict::kSlower);
  EXPECT_GE(samples.comparisons().front().estimate.replicates, 3);
}

TEST(Race, DroppedCandidatesReturnWhenThoseThatBeatThemProveWrong) {
  MadeUpDevice device = with_times({kMillisecond, 11 * kTenth, 5 * kMillisecond});
  const Samples samples = race_on(device, {}, [](std::size_t index, const LiveSession&) {
    return index == 2 ? Standing::kUnchecked : Standing::kWrong;
  });
  EXPECT_EQ(samples.series[2].stop_reason, StopReason::kSteady);
  EXPECT_GE(samples.series[2].sessions.size(), 3);
}

TEST(Race, ItKeepsWithinTheMemoryLimitInGroupsThatShareAYardstick) {
  MadeUpDevice device =
      with_times({13 * kTenth, 12 * kTenth, 10 * kTenth, 11 * kTenth, 14 * kTenth});
  device.settings.memory = MemoryLimit(250, device.info);
  const Samples samples = race_on(device);
  EXPECT_EQ(device.most_held_kb, 200);
  EXPECT_TRUE(samples.in_groups);
  EXPECT_FALSE(samples.unpaired);
  EXPECT_EQ(samples.comparisons().size(), 10);
  EXPECT_NEAR(ratio_in(samples, 2, 3), 1.1, 1e-6);
  EXPECT_NEAR(ratio_in(samples, 1, 4), 14.0 / 12, 1e-6);
}

TEST(Race, WithoutALimitItKeepsWithinTheFreeMemory) {
  MadeUpDevice device = with_times({10 * kTenth, 11 * kTenth, 12 * kTenth, 13 * kTenth});
  device.info.free_memory_kb = 400;
  device.settings.memory = MemoryLimit(std::nullopt, device.info);
  race_on(device);
  EXPECT_EQ(device.most_held_kb, 300);
}

TEST(Race, WhereTwoDoNotFitTheyRunOneAfterAnother) {
  MadeUpDevice device = with_times({kMillisecond, 2 * kMillisecond});
  device.settings.memory = MemoryLimit(150, device.info);
  const Samples samples = race_on(device);
  EXPECT_EQ(device.most_held_kb, 100);
  EXPECT_TRUE(samples.unpaired);
  EXPECT_NEAR(ratio_in(samples, 0, 1), 2, 1e-6);
}

TEST(Race, InGroupsEachStillMakesTheRunsAskedFor) {
  MadeUpDevice device = with_times({10 * kTenth, 11 * kTenth, 12 * kTenth});
  device.settings.memory = MemoryLimit(200, device.info);
  const Samples samples = race_on(device, {.runs = 20});
  EXPECT_EQ(samples.series[1].runs, 20);
  EXPECT_EQ(samples.series[2].runs, 20);
  EXPECT_EQ(samples.comparisons().size(), 3);
}

TEST(Race, ACrashOfTheYardstickAtAnyMomentCostsOnlyTheYardstick) {
  for (const std::int64_t limit : {150, 200, 1000}) {
    for (Nanoseconds moment = 0; moment < kSecond / 2; moment += 17 * kMillisecond) {
      MadeUpDevice device({crashing_after(moment, kMillisecond), taking(2 * kMillisecond),
                           taking(4 * kMillisecond), taking(3 * kMillisecond)});
      device.settings.memory = MemoryLimit(limit, device.info);
      const Samples samples = race_on(device);
      ASSERT_TRUE(samples.series[0].error);
      ASSERT_EQ(samples.comparisons().size(), 3) << limit << " kB, at " << moment;
      EXPECT_NEAR(ratio_in(samples, 1, 2), 2, 1e-6);
      EXPECT_EQ(samples.series[1].stop_reason, StopReason::kSteady);
      EXPECT_LE(device.most_held_kb, limit);
    }
  }
}

TEST(Race, WithFewRunsOrLittleTimeTheSurvivorsOfAYardstickAreStillCompared) {
  for (const TimingRequest& request : {TimingRequest{.runs = 4}, {.time = kMillisecond}}) {
    for (Nanoseconds moment = 0; moment < 80 * kMillisecond; moment += 8 * kMillisecond) {
      MadeUpDevice device({crashing_after(moment, kMillisecond), taking(2 * kMillisecond),
                           taking(4 * kMillisecond)});
      device.settings = {.memory = MemoryLimit(150, device.info),
                         .seed = static_cast<std::uint64_t>(moment)};
      device.interrupt_at = 20 * kSecond;
      const Samples samples = race_on(device, request);
      EXPECT_FALSE(samples.interrupted);
      EXPECT_NEAR(ratio_in(samples, 1, 2), 2, 1e-6);
    }
  }
}

TEST(Race, AHopelessYardstickStaysUntilEveryGroupHasMetIt) {
  MadeUpDevice device =
      with_times({50 * kTenth, 10 * kTenth, 11 * kTenth, 12 * kTenth, 13 * kTenth});
  device.settings.memory = MemoryLimit(300, device.info);
  const Samples samples = race_on(device);
  EXPECT_FALSE(samples.unpaired);
  EXPECT_EQ(samples.series[0].stop_reason, StopReason::kDropped);
}

TEST(Race, AWorkerPastTheUsersLimitFailsAlone) {
  MadeUpDevice device = with_times({kMillisecond, 2 * kMillisecond, 3 * kMillisecond});
  device.engines[0].memory_kb = 5000;
  device.settings.memory = MemoryLimit(2048, device.info);
  const Samples samples = race_on(device);
  EXPECT_THAT(samples.series[0].error->message(), testing::HasSubstr("--memory-limit allows 2 MB"));
  EXPECT_EQ(samples.comparisons().size(), 1);
}

CostRecord cost_on(MadeUpDevice& device) {
  CostRounds rule(100 * kMillisecond, true);
  return cost_of_last(device.sample(rule), device.candidates[1], device.info);
}

TEST(Costs, DisturbedRoundsAreLeftOut) {
  const auto is_hot = [](const Moment& at) { return at.time < 150 * kMillisecond; };
  MadeUpDevice device({taking(kMillisecond), {[&](const Moment& at) {
                         return (is_hot(at) ? 13 : 12) * kMillisecond / 10;
                       }}});
  device.is_throttled = is_hot;
  const CostRecord cost = cost_on(device);
  EXPECT_FALSE(cost.disturbed);
  EXPECT_EQ(cost.time, 1.2 * kMillisecond);
}

TEST(Costs, TheFurtherBehindTheFewerRounds) {
  for (const auto& [tenths, rounds] : {std::pair(11, 8), {20, 4}, {50, 2}}) {
    MadeUpDevice device = with_times({kMillisecond, tenths * kMillisecond / 10});
    CostRounds rule(100 * kMillisecond, true);
    const auto made = std::ssize(device.sample(rule).series.back().blocks);
    EXPECT_EQ(std::min<std::int64_t>(made, 8), rounds);
  }
}

TEST(Costs, OneWithTooFewGoodRoundsIsMarked) {
  for (const auto trouble : {&MadeUpDevice::is_throttled, &MadeUpDevice::is_shared}) {
    MadeUpDevice device = with_times({kMillisecond, 2 * kMillisecond});
    device.*trouble = [](const Moment&) { return true; };
    const CostRecord cost = cost_on(device);
    EXPECT_TRUE(cost.disturbed);
    EXPECT_EQ(cost.time, 2 * kMillisecond);
  }
}

}  // namespace
}  // namespace nnlap
