#pragma once

#include "host/measure/stop_rule.h"

namespace nnlap {

// One replicate, in which each candidate makes a set number of runs, in whole sequences.
class ProfileRounds : public StopRule {
 public:
  struct Quota {
    std::int64_t runs = 0;
    std::int64_t in_a_turn = 0;
    std::int64_t warmup = 0;
  };
  explicit ProfileRounds(std::vector<Quota> quotas) : quotas_(std::move(quotas)) {}

  WarmUp warm_up(std::size_t candidate) const override { return {quotas_[candidate].warmup}; }

  std::optional<Turn> turn(const Samples& samples, std::size_t index,
                           const Candidate& candidate) const override {
    const std::int64_t runs = std::min(quotas_[index].in_a_turn, runs_left(samples, index));
    const std::int64_t steps = std::max<std::int64_t>(candidate.order.steps, 1);
    return runs > 0 ? std::optional(Turn{(runs + steps - 1) / steps * steps}) : std::nullopt;
  }

  bool ends_group(const Samples& samples, const Group& group) override {
    return std::ranges::all_of(group.members, [&](std::size_t index) {
      return samples.series[index].error || runs_left(samples, index) <= 0;
    });
  }

  std::optional<StopReason> ends_sampling(const Samples& /*samples*/) const override {
    return StopReason::kRuns;
  }

  std::string_view stage() const override { return "profiling"; }
  double fraction_done(const Samples& samples) const override {
    return share_of(samples.series.back().runs, quotas_.back().runs);
  }

 private:
  std::int64_t runs_left(const Samples& samples, std::size_t index) const {
    return quotas_[index].runs - samples.series[index].runs;
  }

  std::vector<Quota> quotas_;
};

}  // namespace nnlap
