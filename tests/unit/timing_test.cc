// A race of one.

#include "host/measure/timing.h"

#include <gmock/gmock.h>

#include <random>

#include "host/measure/diagnosis.h"
#include "host/measure/until_steady.h"
#include "made_up_device.h"

namespace nnlap {
namespace {

Series time_alone_on(MadeUpDevice& device, const TimingRequest& request = {.warmup = 0}) {
  UntilSteady rule(request, device.candidates.front());
  return device.sample(rule).series.front();
}

Notices diagnosed(const Timing& timing) {
  Notices notices;
  diagnose_timing(timing, notices);
  return notices;
}

// Twice as slow while `is_shared` holds.
MadeUpDevice beside_a_neighbour(const std::function<bool(const Moment&)>& is_shared) {
  MadeUpDevice device({{[=](const Moment& at) { return (is_shared(at) ? 2 : 1) * kMillisecond; }}});
  device.is_shared = is_shared;
  return device;
}

TEST(Alone, StopsSoonWhenTimesAreSteady) {
  MadeUpDevice device({taking(kMillisecond)});
  const Series series = time_alone_on(device, {});
  EXPECT_EQ(series.stop_reason, StopReason::kSteady);
  EXPECT_GE(series.timed_time, kSecond);
  EXPECT_LE(device.time, 1300 * kMillisecond);
  EXPECT_THAT(diagnosed(summarize_blocks(series.blocks, {})).warnings, testing::IsEmpty());
}

TEST(Alone, IsNotSteadyBeforeItHasReachedEverySample) {
  MadeUpDevice device({taking(5 * kMillisecond)});
  device.candidates.front().order.samples = 1000;
  const Series series = time_alone_on(device);
  EXPECT_EQ(series.stop_reason, StopReason::kSteady);
  EXPECT_EQ(summarize_blocks(series.blocks, {}).by_sample.size(), 1000);
}

TEST(Alone, GivesUpOnTimesThatNeverSettle) {
  MadeUpDevice device({{[](const Moment& at) { return kMillisecond + (at.time / 5000); }}});
  const Series series = time_alone_on(device);
  EXPECT_EQ(series.stop_reason, StopReason::kLimit);
  EXPECT_NEAR(to_seconds(series.timed_time), 10, 0.1);
  EXPECT_TRUE(diagnosed(summarize_blocks(series.blocks, {})).has(WarningCode::kDrift));
}

TEST(Alone, WarmsUpForAsLongAsTimesFall) {
  MadeUpDevice device({{[](const Moment& at) {
    return kMillisecond + (std::max<Nanoseconds>((kSecond / 2) - at.time, 0) / 200);
  }}});
  EXPECT_NEAR(to_seconds(time_alone_on(device, {}).warmup_time), 0.6, 0.1);
}

TEST(Alone, MakesExactlyTheRunsAskedFor) {
  MadeUpDevice device({taking(100)});
  const Series series = time_alone_on(device, {.runs = 40'001, .warmup = 20'003});
  EXPECT_EQ(series.warmup_runs, 20'003);
  EXPECT_EQ(summarize_blocks(series.blocks, {}).summary.n, 40'001);
}

TEST(Alone, KeepsWhatWasFinishedBeforeAnInterrupt) {
  MadeUpDevice device({taking(5 * kMillisecond)});
  device.interrupt_at = 115 * kMillisecond;  // Opening and the first run take 15 ms.
  const Series series = time_alone_on(device);
  EXPECT_EQ(series.stop_reason, StopReason::kInterrupt);
  EXPECT_EQ(series.runs, 20);
}

TEST(Alone, ASustainedLoadIsCutShortWhenItsRunsAreTooManyToKeep) {
  MadeUpDevice device({taking(100)});
  const Scenario& scenario = device.candidates.front().scenario = {.sustained = 60 * kSecond};
  const Series series = time_alone_on(device);
  ASSERT_EQ(series.stop_reason, StopReason::kLimit);
  EXPECT_NEAR(static_cast<double>(series.runs), 20e6, 2e4);

  Timing timing{.stop_reason = *series.stop_reason, .windows = {{.end = series.timed_time}}};
  Notices notices;
  diagnose_scenario(timing, scenario, notices);
  ASSERT_TRUE(notices.has(WarningCode::kCutShort));
  EXPECT_THAT(notices.warnings.front().message, testing::HasSubstr("only 2 s"));
}

TEST(Alone, WaitsForAHotDeviceToCool) {
  MadeUpDevice device({taking(kMillisecond)});
  device.info.celsius = 80;
  device.celsius = [](Nanoseconds at) { return 80 - to_seconds(static_cast<double>(at)); };
  const Series series = time_alone_on(device, {.runs = 10, .warmup = 0});
  EXPECT_NEAR(to_seconds(series.blocks.front().end), 10, 0.1);
}

TEST(SharedCore, SlowedRunsAreLeftOutOfTheMedianAndOfNothingElse) {
  MadeUpDevice device = beside_a_neighbour([](const Moment& at) { return at.time < 3 * kSecond; });
  const Series series = time_alone_on(device);

  const Timing timing = summarize_blocks(series.blocks, {.may_set_aside = true});
  EXPECT_EQ(timing.summary.median, kMillisecond);
  EXPECT_EQ(timing.set_aside_median, 2 * kMillisecond);
  EXPECT_EQ(timing.median_of_all, 2 * kMillisecond);
  EXPECT_EQ(timing.summary.p90, 2 * kMillisecond);
  EXPECT_EQ(timing.summary.p99, 2 * kMillisecond);
  EXPECT_EQ(timing.summary.max, 2 * kMillisecond);
  EXPECT_GT(timing.summary.mean, 1.5 * kMillisecond);

  const Timing whole = summarize_blocks(series.blocks, {});
  EXPECT_EQ(whole.samples.size(), timing.samples.size() + timing.set_aside.size());
  EXPECT_TRUE(diagnosed(whole).has(WarningCode::kSharedCore));
}

TEST(SharedCore, NothingIsLeftOutWhereNoCoreCanBeShared) {
  MadeUpDevice device = beside_a_neighbour([](const Moment& at) { return at.time < 3 * kSecond; });
  device.info.cores_can_be_shared = false;
  const Timing timing = summarize_blocks(time_alone_on(device).blocks, {.may_set_aside = true});
  EXPECT_THAT(timing.set_aside, testing::IsEmpty());
  EXPECT_EQ(timing.summary.median, 2 * kMillisecond);
  EXPECT_FALSE(diagnosed(timing).has(WarningCode::kSharedCore));
}

TEST(SharedCore, ItMovesToALikeCpuThatHasItsCoreToItself) {
  MadeUpDevice device = beside_a_neighbour([](const Moment& at) { return at.cpu == 0; });
  const Series series = time_alone_on(device);
  EXPECT_EQ(summarize_blocks(series.blocks, {.may_set_aside = true}).summary.median, kMillisecond);
  EXPECT_LE(device.time, 1300 * kMillisecond);

  MadeUpDevice unlike = beside_a_neighbour([](const Moment& at) { return at.cpu == 0; });
  unlike.info.clusters = {{{0}}, {{1}}};
  EXPECT_EQ(time_alone_on(unlike).blocks.back().cpu, 0);
}

TEST(SharedCore, BlocksThatTheProbeMissesDoNotMakeASharedCoreHarmless) {
  MadeUpDevice device = beside_a_neighbour([](const Moment& at) { return at.time > kSecond / 6; });
  device.is_shared = [](const Moment& at) { return at.time > 3 * kSecond / 4; };
  const Series series = time_alone_on(device, {.warmup = 0, .time = 3 * kSecond / 2});
  const Timing timing = summarize_blocks(series.blocks, {.may_set_aside = true});
  EXPECT_TRUE(diagnosed(timing).has(WarningCode::kSharedCore));
}

TEST(SharedCore, RunsThatANeighbourDidNotSlowAreKept) {
  MadeUpDevice device({taking(kMillisecond)});
  device.is_shared = [](const Moment& at) { return at.time < kSecond / 2; };
  const Timing timing = summarize_blocks(time_alone_on(device).blocks, {.may_set_aside = true});
  EXPECT_THAT(timing.set_aside, testing::IsEmpty());
  EXPECT_THAT(diagnosed(timing).warnings, testing::IsEmpty());
}

TEST(Timing, CallsAMedianThatComesAndGoesNoisy) {
  MadeUpDevice device({{[](const Moment& at) {
    return kMillisecond + (at.time / (300 * kMillisecond) % 2 * kMillisecond / 4);
  }}});
  const Series series = time_alone_on(device, {.warmup = 0, .time = 3 * kSecond});
  EXPECT_TRUE(diagnosed(summarize_blocks(series.blocks, {})).has(WarningCode::kNoisy));
}

TEST(Timing, TheIntervalHoldsTheMedianOfCorrelatedTimes) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  int held = 0;
  for (int trial = 0; trial < 200; ++trial) {
    double state = 0;
    MadeUpDevice device({{[&](const Moment&) {
      state = (0.95 * state) + noise(random);
      return kMillisecond + static_cast<Nanoseconds>(state * 20'000);
    }}});
    const Timing timing =
        summarize_blocks(time_alone_on(device, {.runs = 2000, .warmup = 0}).blocks, {});
    held += timing.within_run_interval->contains(kMillisecond) ? 1 : 0;
  }
  EXPECT_GE(held, 188);
}

}  // namespace
}  // namespace nnlap
