#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/protocol/messages.h"
#include "host/request/request.h"
#include "host/result/result.h"

namespace nnlap {

// Something that runs blocks, and the clock by which they pass. Tests give it made-up times.
struct BlockSource {
  std::function<protocol::Block(const protocol::RunBlock&)> run;
  std::function<Nanoseconds()> clock = now;
};

struct RunPattern {
  std::int64_t steps = 1;  // Blocks hold whole sequences of this many runs.
  bool probe_core = false;
  bool paced = false;
  bool in_streams = false;
  std::size_t samples = 1;  // That runs must reach before their times can be called steady.

  // As many whole sequences as a block may hold.
  std::int64_t most_runs() const {
    constexpr std::int64_t kMostBlockRuns = 16'384;
    return std::max<std::int64_t>(kMostBlockRuns / steps, 1) * steps;
  }

  // Paced runs, and streams, need longer blocks than the `usual` ones.
  Nanoseconds timed_block(Nanoseconds usual) const {
    return paced || in_streams ? 100 * kMillisecond : usual;
  }
};

struct TimedBlocks {
  std::vector<protocol::Block> blocks;
  StopReason stop_reason = StopReason::kInterrupt;
  Nanoseconds elapsed = 0;
};

// Decides how many runs to make. docs/method.md gives the rules.
class Timer {
 public:
  Timer(BlockSource source, TimingRequest request, RunPattern pattern, Observer& observer);

  // Returns how many runs it made. `briefly` does not wait for the times to settle.
  std::int64_t warm_up(Nanoseconds first_run, bool briefly = false);

  // Ctrl-C ends this early, with the blocks that were finished.
  TimedBlocks measure();

  // Whether the user left the choice of runs to nnlap, which may then also leave some out.
  bool automatic() const { return !request_.runs && !request_.time && !request_.is_last; }

 private:
  protocol::Block run_block(std::int64_t most_runs, bool restart, bool timed);
  std::optional<StopReason> fixed_stop(std::int64_t runs, Nanoseconds elapsed) const;
  double fraction_done(std::int64_t runs, Nanoseconds elapsed) const;

  BlockSource source_;
  TimingRequest request_;
  RunPattern pattern_;
  Observer* observer_;
  std::optional<Nanoseconds> latest_run_;
};

}  // namespace nnlap
