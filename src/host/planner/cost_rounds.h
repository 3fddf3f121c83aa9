#pragma once

#include "host/measure/stop_rule.h"
#include "host/planner/cost_cache.h"

// Costs from one replicate of short rounds, in which the first candidate is the yardstick.
namespace nnlap {

// A few rounds, and more while there is time, or while too few of them were undisturbed.
class CostRounds : public StopRule {
 public:
  explicit CostRounds(Nanoseconds time_for_each) : time_for_each_(time_for_each) {}

  WarmUp warm_up(std::size_t candidate) const override;
  std::optional<Turn> turn(const Samples& samples, std::size_t index,
                           const Candidate& candidate) const override;
  std::optional<std::size_t> yardstick(const Samples& /*samples*/) const override { return 0; }
  bool ends_group(const Samples& samples, const Group& group) override;
  std::optional<StopReason> ends_sampling(const Samples& /*samples*/) const override {
    return StopReason::kLimit;
  }
  std::string_view stage() const override { return "measuring costs"; }
  double fraction_done(const Samples& /*samples*/) const override { return 0; }

 private:
  Nanoseconds time_for_each_;
};

// The cost of one candidate that has blocks, without its names. Rounds that were throttled or on a
// shared core are left out; if too few remain, or the machine was busy, the cost is `disturbed`.
CostRecord cost_of(const Samples& samples, std::size_t index, const Candidate& candidate,
                   const DeviceInfo& device);

}  // namespace nnlap
