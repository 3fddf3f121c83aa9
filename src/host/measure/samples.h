#pragma once

#include <optional>
#include <vector>

#include "core/protocol/messages.h"
#include "host/measure/duels.h"
#include "host/result/result.h"

// What the sampler returns, and what a stop rule sees of it so far. Indices are of the candidates.
namespace nnlap {

// The life of one worker.
struct SessionRecord {
  protocol::Opened opened;
  protocol::Phase inputs;
  std::optional<protocol::Phase> first_run;
  EffectiveSettings settings;  // Known after the first run.
  std::optional<MemoryUse> after_warmup;
  std::optional<MemoryUse> after_timing;

  std::int64_t peak_kb() const;
};

struct RoundId {
  std::int64_t replicate = 0;
  std::int64_t round = 0;  // Counted over all replicates.
};

// All that one candidate did.
struct Series {
  std::vector<SessionRecord> sessions;
  std::vector<protocol::Block> blocks;  // One for each turn.
  std::vector<RoundId> rounds;          // Of each block.
  std::int64_t runs = 0;
  Nanoseconds timed_time = 0;
  std::int64_t warmup_runs = 0;
  Nanoseconds warmup_time = 0;

  // From runs that are not otherwise counted.
  std::vector<SegmentSpan> segment_spans;
  std::optional<protocol::AcceleratorSurvey> accelerators;

  Standing standing = Standing::kUnchecked;
  std::optional<StopReason> stop_reason;
  std::optional<Error> error;

  bool is_racing() const { return !error && !stop_reason; }

  // The latest session that made its first run, or null.
  const SessionRecord* latest_session() const;
};

struct Samples {
  std::vector<Series> series;
  Duels duels;
  std::int64_t replicates = 0;  // That have begun.
  std::uint64_t position = 0;   // In the order of the input samples: where the next round starts.
  Nanoseconds elapsed = 0;      // Without cooling, and without inspections.
  Nanoseconds opening = 0;      // What the latest replicate spent on starting and warming up.
  std::optional<std::size_t> yardstick;  // Of the latest replicate.
  bool in_groups = false;                // Memory did not hold all the candidates at once.
  bool unpaired = false;                 // Memory did not even hold some beside the yardstick.
  bool interrupted = false;
  CpuActivity activity;  // Over the rounds, with all of nnlap's processes counted as its own.
  Notices cooling;

  std::vector<std::size_t> racing() const;

  // The fastest of the racing candidates with the best standing.
  std::optional<std::size_t> leader() const;

  // The risk for each interval, so that all those against the leader or the baseline hold together.
  double risk() const { return risk_for_each_comparison(series.size()); }

  // A comparison of every two candidates that were timed and did not fail.
  std::vector<Comparison> comparisons() const;
};

}  // namespace nnlap
