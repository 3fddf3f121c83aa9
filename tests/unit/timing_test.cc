#include "host/measure/timing.h"

#include <gmock/gmock.h>

#include <random>

#include "core/base/interrupt.h"
#include "host/measure/diagnosis.h"
#include "host/measure/timer.h"

namespace nnlap {
namespace {

// An engine and a clock in one: a run takes what `time_at` says for the moment that it starts.
class FakeEngine {
 public:
  explicit FakeEngine(std::function<Nanoseconds(Nanoseconds)> time_at)
      : time_at_(std::move(time_at)) {}

  Timer timer(const TimingRequest& request = {}) {
    return {
        {[this](const protocol::RunBlock& block) { return run(block); }, [this] { return clock; }},
        request,
        {.probe_core = true, .samples = samples},
        silent_observer()};
  }

  std::size_t samples = 1;
  Nanoseconds clock = 0;
  Nanoseconds neighbour_until = 0;
  Nanoseconds interrupt_at = 1000 * kSecond;

 private:
  protocol::Block run(const protocol::RunBlock& request) {
    if (clock >= interrupt_at) throw Interrupted();
    protocol::Block block{.core_shared = clock < neighbour_until};
    const Nanoseconds start = clock;
    do {
      clock += block.times.emplace_back(time_at_(clock));
      block.samples.push_back(runs_++ % samples);
    } while (std::ssize(block.times) < request.most_runs && clock - start < request.duration);
    return block;
  }

  std::function<Nanoseconds(Nanoseconds)> time_at_;
  std::size_t runs_ = 0;
};

Notices diagnosed(const Timing& timing) {
  Notices notices;
  diagnose_timing(timing, notices);
  return notices;
}

TEST(Timer, StopsSoonWhenTimesAreSteady) {
  FakeEngine engine([](Nanoseconds) { return kMillisecond; });
  const TimedBlocks timed = engine.timer().measure();
  EXPECT_EQ(timed.stop_reason, StopReason::kSteady);
  EXPECT_THAT(timed.elapsed,
              testing::AllOf(testing::Ge(kSecond), testing::Le(1300 * kMillisecond)));
  EXPECT_THAT(diagnosed(summarize_blocks(timed.blocks, {})).warnings, testing::IsEmpty());
}

TEST(Timer, IsNotSteadyBeforeItHasReachedEverySample) {
  FakeEngine engine([](Nanoseconds) { return 5 * kMillisecond; });
  engine.samples = 1000;
  const TimedBlocks timed = engine.timer().measure();
  EXPECT_EQ(timed.stop_reason, StopReason::kSteady);
  EXPECT_EQ(summarize_blocks(timed.blocks, {}).by_sample.size(), 1000);
}

TEST(Timer, GivesUpOnTimesThatNeverSettle) {
  FakeEngine engine([](Nanoseconds at) { return kMillisecond + (at / 10'000); });
  const TimedBlocks timed = engine.timer().measure();
  EXPECT_EQ(timed.stop_reason, StopReason::kLimit);
  EXPECT_NEAR(to_seconds(timed.elapsed), 10, 0.1);
  EXPECT_TRUE(diagnosed(summarize_blocks(timed.blocks, {})).has(WarningCode::kDrift));
}

TEST(Timer, WarmsUpForAsLongAsTimesFall) {
  FakeEngine engine([](Nanoseconds at) {
    return kMillisecond + (std::max<Nanoseconds>((kSecond / 2) - at, 0) / 200);
  });
  engine.timer().warm_up(kMillisecond);
  EXPECT_NEAR(to_seconds(engine.clock), 0.6, 0.1);
}

TEST(Timer, MakesExactlyTheRunsAskedFor) {
  FakeEngine engine([](Nanoseconds) { return 100; });
  Timer timer = engine.timer({.runs = 40'001, .warmup = 20'003});
  EXPECT_EQ(timer.warm_up(100), 20'003);
  EXPECT_EQ(summarize_blocks(timer.measure().blocks, {}).summary.n, 40'001);
  EXPECT_EQ(engine.clock, 100 * 60'004);
}

TEST(Timer, KeepsWhatWasFinishedBeforeAnInterrupt) {
  FakeEngine engine([](Nanoseconds) { return kMillisecond; });
  engine.interrupt_at = 100 * kMillisecond;
  const TimedBlocks timed = engine.timer().measure();
  EXPECT_EQ(timed.stop_reason, StopReason::kInterrupt);
  EXPECT_EQ(summarize_blocks(timed.blocks, {}).summary.n, 100);
}

TEST(Timing, SetsAsideRunsThatANeighbourSlowedOnlyIfAllowed) {
  FakeEngine engine([](Nanoseconds at) { return (at < 3 * kSecond ? 2 : 1) * kMillisecond; });
  engine.neighbour_until = 3 * kSecond;
  const TimedBlocks timed = engine.timer().measure();

  const Timing chosen = summarize_blocks(timed.blocks, {.may_set_aside = true});
  EXPECT_EQ(chosen.summary.median, kMillisecond);
  EXPECT_EQ(chosen.set_aside_median, 2 * kMillisecond);

  const Timing whole = summarize_blocks(timed.blocks, {});
  EXPECT_EQ(whole.samples.size(), chosen.samples.size() + chosen.set_aside.size());
  EXPECT_TRUE(diagnosed(whole).has(WarningCode::kSharedCore));
}

TEST(Timing, KeepsRunsThatANeighbourDidNotSlow) {
  FakeEngine engine([](Nanoseconds) { return kMillisecond; });
  engine.neighbour_until = kSecond / 2;
  const Timing timing = summarize_blocks(engine.timer().measure().blocks, {.may_set_aside = true});
  EXPECT_THAT(timing.set_aside, testing::IsEmpty());
  EXPECT_THAT(diagnosed(timing).warnings, testing::IsEmpty());
}

TEST(Timing, CallsAMedianThatComesAndGoesNoisy) {
  FakeEngine engine([](Nanoseconds at) {
    return kMillisecond + (at / (300 * kMillisecond) % 2 * kMillisecond / 4);
  });
  const TimedBlocks timed = engine.timer({.time = 3 * kSecond}).measure();
  EXPECT_TRUE(diagnosed(summarize_blocks(timed.blocks, {})).has(WarningCode::kNoisy));
}

TEST(Timing, TheIntervalHoldsTheMedianOfCorrelatedTimes) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  int held = 0;
  for (int trial = 0; trial < 200; ++trial) {
    double state = 0;
    FakeEngine engine([&](Nanoseconds) {
      state = (0.95 * state) + noise(random);
      return kMillisecond + static_cast<Nanoseconds>(state * 20'000);
    });
    const Timing timing = summarize_blocks(engine.timer({.runs = 2000}).measure().blocks, {});
    held += timing.within_run_interval->contains(kMillisecond) ? 1 : 0;
  }
  EXPECT_GE(held, 188);
}

}  // namespace
}  // namespace nnlap
