#pragma once

#include "host/measure/stop_rule.h"
#include "host/planner/cost_cache.h"

// A cost from one replicate of short rounds, in which any first candidate is the yardstick.
namespace nnlap {

// A few rounds, and more while there is time, or while too few of them were undisturbed. Fewer, if
// the candidate is far behind the yardstick.
class CostRounds : public StopRule {
 public:
  static constexpr std::int64_t kLeastRounds = 4;

  CostRounds(Nanoseconds time, bool has_yardstick) : time_(time), has_yardstick_(has_yardstick) {}

  WarmUp warm_up(std::size_t candidate) const override;
  std::optional<Turn> turn(const Samples& samples, std::size_t index,
                           const Candidate& candidate) const override;
  std::optional<std::size_t> yardstick(const Samples& /*samples*/) const override { return 0; }
  bool ends_group(const Samples& samples, const Group& group) override;
  std::optional<StopReason> ends_sampling(const Samples& samples) const override;
  std::string_view stage() const override { return "measuring costs"; }
  double fraction_done(const Samples& /*samples*/) const override { return 0; }

 private:
  bool is_far_behind(const Samples& samples) const;

  Nanoseconds time_;
  bool has_yardstick_;
};

// The cost of the last candidate, which must have blocks, without its names. Rounds that were
// throttled or on a shared core are left out; if too few remain, or the machine was busy, the cost
// is `disturbed`.
CostRecord cost_of_last(const Samples& samples, const Candidate& candidate,
                        const DeviceInfo& device);

}  // namespace nnlap
