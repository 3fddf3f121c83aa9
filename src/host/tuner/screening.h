#pragma once

#include "host/measure/stop_rule.h"

namespace nnlap {

// A first look at many candidates: one replicate of a few rounds, each against the first. It is
// good to a few percent, which is enough to choose those that deserve a race.
class Screening : public StopRule {
 public:
  explicit Screening(std::string stage, std::int64_t rounds = kUsualRounds)
      : stage_(std::move(stage)), rounds_(rounds) {}

  WarmUp warm_up(std::size_t /*candidate*/) const override { return {.time = kWarmUpTime}; }
  std::optional<Turn> turn(const Samples& /*samples*/, std::size_t /*index*/,
                           const Candidate& /*candidate*/) const override {
    return Turn{.duration = kTurnTime};
  }
  std::optional<std::size_t> yardstick(const Samples& samples) const override {
    return samples.racing().front();
  }
  bool ends_group(const Samples& /*samples*/, const Group& group) override {
    return group.rounds >= rounds_ || group.time >= rounds_ * kMostRoundTime;
  }
  std::optional<StopReason> ends_sampling(const Samples& samples) const override {
    // When a yardstick fails, the groups that were waiting for memory have not run.
    const auto has_run = [&](std::size_t i) { return !samples.series[i].blocks.empty(); };
    if (!std::ranges::all_of(samples.racing(), has_run)) return std::nullopt;
    return StopReason::kLimit;
  }
  std::string_view stage() const override { return stage_; }
  double fraction_done(const Samples& /*samples*/) const override { return 0; }

 private:
  static constexpr Nanoseconds kWarmUpTime = 25 * kMillisecond;
  static constexpr Nanoseconds kTurnTime = 10 * kMillisecond;
  static constexpr std::int64_t kUsualRounds = 8;
  static constexpr Nanoseconds kMostRoundTime = 125 * kMillisecond;

  std::string stage_;
  std::int64_t rounds_;
};

}  // namespace nnlap
