#pragma once

#include "host/measure/stop_rule.h"
#include "host/request/request.h"

namespace nnlap {

// For a race of one: a single worker, until its median is steady or for as long as the user asked.
// docs/method.md gives the rules.
class UntilSteady : public StopRule {
 public:
  UntilSteady(TimingRequest request, const Candidate& candidate);

  WarmUp warm_up(std::size_t candidate) const override;
  std::optional<Turn> turn(const Samples& samples, std::size_t index,
                           const Candidate& candidate) const override;
  bool ends_group(const Samples& samples, const Group& group) override;
  std::optional<StopReason> ends_sampling(const Samples& samples) const override;
  std::string_view stage() const override { return "measuring"; }
  double fraction_done(const Samples& samples) const override;

  // Only if the user left the number of runs to nnlap.
  bool sets_shared_runs_aside() const override { return is_automatic(); }

 private:
  bool is_automatic() const { return !request_.runs && !request_.time && !request_.is_last; }
  std::optional<StopReason> limit_reached(std::int64_t runs, Nanoseconds elapsed) const;

  TimingRequest request_;
  std::size_t input_samples_;
  Nanoseconds next_look_;
  std::optional<StopReason> reason_;
};

}  // namespace nnlap
