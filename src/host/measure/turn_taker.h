#pragma once

#include "host/measure/stop_rule.h"
#include "host/measure/testbed.h"
#include "host/workload/memory_limit.h"

namespace nnlap {

// Takes a fresh worker to the end of its first run, and adds it to the series. Throws if the engine
// does not compute in the precision that was asked for, or needs more memory than the user allows.
LiveSession start_session(Testbed& testbed, const Candidate& candidate, const MemoryLimit& limit,
                          Series& series);

// Runs one candidate for the sampler, in one worker after another, and keeps its series.
class TurnTaker {
 public:
  // All must outlive this object.
  TurnTaker(const Candidate& candidate, Series& series, Testbed& testbed, Clock& clock,
            const MemoryLimit& limit);

  bool is_resident() const { return session_.has_value(); }
  std::int64_t memory_kb() const { return memory_kb_; }

  // Whether all of the candidate's work is done on the calling thread's CPU.
  bool keeps_to_one_cpu() const;

  // The time of the latest run, timed or not.
  Nanoseconds latest_run() const { return latest_run_; }

  // A cold start's worker ends at once, since each of its turns starts another.
  void start();

  // Without a limit from the user, the first worker warms up until a window is no faster than the
  // last, and later ones for as many runs as that showed to be slow. `on_block` sees the progress.
  void warm_up(const WarmUp& limits, const std::function<void(std::optional<double>)>& on_block);

  // Call these around the rounds of a group. end_rounds returns what the CPUs did in between.
  void begin_rounds();
  CpuActivity end_rounds();

  // At a cold start, the block's one time is that of a whole start().
  const protocol::Block& take_turn(protocol::RunBlock request, RoundId round);

  // Times a plan's segments, and an accelerator's legs, in runs that are not otherwise counted.
  void time_parts(Nanoseconds duration, std::uint64_t position);

  std::optional<LiveSession> release() { return std::exchange(session_, std::nullopt); }

 private:
  std::vector<double> run_untimed(std::int64_t most_runs, Nanoseconds duration);
  void warm_up_until_level(const std::function<void()>& on_block);
  protocol::Block start_cold(const protocol::Draw& draw);
  std::int64_t whole_sequences(std::int64_t most_runs) const;
  bool has_accelerator() const;

  const Candidate* candidate_;
  Series* series_;
  Testbed* testbed_;
  Clock* clock_;
  const MemoryLimit* limit_;
  std::optional<LiveSession> session_;
  std::int64_t memory_kb_;
  Nanoseconds latest_run_ = 0;
  std::int64_t untimed_runs_ = 0;  // In this worker.
  bool has_taken_turn_ = false;    // In this worker.
  std::optional<std::int64_t> slow_runs_;
  CpuActivity before_rounds_;
};

}  // namespace nnlap
