#pragma once

#include <cstdint>
#include <span>

#include "core/protocol/messages.h"
#include "host/result/result.h"

// From blocks of timed runs to figures. Pure functions.
namespace nnlap {

// From this share of runs on a shared core, a median is not to be taken for an idle machine's.
inline constexpr double kMostlyShared = 0.25;

// Whether the undisturbed runs are enough, and alike enough, to stop. They must have reached
// every one of the samples, since any that is left may be the slow one.
bool is_steady(std::span<const protocol::Block> blocks, std::size_t samples);

// Widens an interval from one process by what differs between processes.
Interval allow_for_reruns(Interval within_run, double median);

struct TimingOptions {
  bool may_set_aside = false;  // Runs on a core that was seen to be shared, if that slowed them.
  std::int64_t steps = 0;      // Of a fed sequence.
  bool grows = false;
};

// There must be a block. The warm-up and the reason for stopping are left to the caller.
Timing summarize_blocks(std::span<const protocol::Block> blocks, const TimingOptions& options);

}  // namespace nnlap
