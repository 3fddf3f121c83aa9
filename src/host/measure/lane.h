#pragma once

#include <map>

#include "host/measure/timer.h"
#include "host/workload/setup.h"

namespace nnlap {

// One backend's worker, run in the way that was asked for. It keeps a result's phases, memory and
// settings up to date. If it is started several times, a start-up phase's time is their median.
class Lane {
 public:
  Lane(const Setup& setup, Plan plan, const RunRequest& request, Result& result);

  // Takes a fresh worker as far as the end of its first run.
  void start() { start_on(std::nullopt); }
  void stop() { trial_.reset(); }
  const Setup& setup() const { return *setup_; }
  LiveSession& trial() { return *trial_; }

  // Where the user has not said how long, `briefly` makes it one block.
  void warm_up(bool briefly = false);

  // The order in which timed runs take the samples, from a place in it.
  protocol::Draw draw_from(std::uint64_t position) const;

  // A block without a draw goes on from where the last one ended. At a cold start, a timed block is
  // one fresh worker, and its time that of all of start().
  protocol::Block run(protocol::RunBlock request);

  RunPattern pattern() const;
  Timer timer();

  // After the timed blocks of one worker. Returns what the CPUs did since the warm-up.
  CpuActivity end_timing(Nanoseconds elapsed);

  // Gives a plan's segments, and an accelerator's legs, their times, from runs that are not
  // otherwise counted.
  void time_parts(Nanoseconds duration);

  // Gives the result its timing.
  Timing& conclude(std::span<const protocol::Block> blocks, StopReason reason, bool may_set_aside);

 private:
  // Returns the first run.
  protocol::Block start_on(std::optional<protocol::Draw> draw);
  void time_segments(Nanoseconds duration);
  void survey_accelerators(Nanoseconds duration);
  void record(Phase phase, Nanoseconds time, std::optional<MemoryUse> memory);
  std::string precision_of(const BackendSpec& asked, const EffectiveSettings& settings) const;
  void accept_settings(const EffectiveSettings& settings);

  const Setup* setup_;
  Plan plan_;
  const RunRequest* request_;
  Result* result_;
  std::optional<LiveSession> trial_;
  std::map<Phase, std::vector<double>> times_;
  protocol::Phase start_up_;  // The latest worker's, in all.
  Nanoseconds first_run_ = 0;
  std::int64_t warmup_runs_ = 0;
  std::uint64_t position_ = 0;
  std::vector<SegmentSpan> spans_;
  std::optional<CpuActivity> after_warmup_;
};

}  // namespace nnlap
