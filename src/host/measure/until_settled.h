#pragma once

#include "host/measure/stop_rule.h"
#include "host/request/request.h"

namespace nnlap {

struct RaceLimits {
  // If set, every candidate is held to the first, and none leaves the race.
  std::optional<double> gate_percent;
  std::optional<Nanoseconds> most_time;
  std::int64_t least_replicates = 1;  // Run even past `most_time`.
};

// For a race of several: replicates, until each ratio to the leader is settled or for as long as
// the user asked. docs/comparing.md gives the rules.
class UntilSettled : public StopRule {
 public:
  UntilSettled(TimingRequest request, RaceLimits limits, std::span<const Candidate> candidates);

  WarmUp warm_up(std::size_t candidate) const override;
  std::optional<Turn> turn(const Samples& samples, std::size_t index,
                           const Candidate& candidate) const override;
  std::optional<std::size_t> yardstick(const Samples& samples) const override;
  std::vector<Leaver> leavers(const Samples& samples) const override;
  bool ends_group(const Samples& samples, const Group& group) override;
  std::optional<StopReason> ends_sampling(const Samples& samples) const override;
  std::string_view stage() const override { return "racing"; }
  double fraction_done(const Samples& samples) const override;

 private:
  bool is_settled(const Samples& samples, std::size_t base, std::size_t other) const;
  bool has_all_runs(const Samples& samples, std::span<const std::size_t> candidates) const;
  std::optional<StopReason> limit_reached(const Samples& samples) const;
  Nanoseconds time_limit(const Samples& samples) const;

  TimingRequest request_;
  RaceLimits limits_;
  std::uint64_t positions_to_settle_ = 0;
  bool cold_start_ = false;
};

}  // namespace nnlap
