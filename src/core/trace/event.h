#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/clock.h"

namespace nnlap {

// What a worker records.
enum class Mark : std::uint8_t {
  // Stages. Those from kFirstRun on are blocks of runs.
  kEngineLoad,
  kLoad,
  kPrepare,
  kInputs,
  kFirstRun,
  kWarmup,
  kTimed,
  kCheck,
  kProfile,
  // Within the latest stage.
  kRun,
  kLeadIn,
  // Within a run that is a generation.
  kPrefill,
  kDecode,
  // On a plan's lanes.
  kTransfer,
  kSegment,
  // Counters.
  kRss,
  kPeakRss,
  kMinorFaults,
  kFrequency,
  kTemperature,
};

constexpr bool is_stage(Mark mark) { return mark < Mark::kRun; }
constexpr bool is_counter(Mark mark) { return mark >= Mark::kRss; }

struct TraceEvent {
  static constexpr std::int64_t kUnfinished = -1;

  Mark mark = Mark::kRun;
  std::uint16_t stream = 0;
  Nanoseconds time = 0;
  std::int64_t value = 0;  // A span's duration, or a counter in thousandths of its unit.
  std::uint32_t lane = 0;
  std::uint32_t segment = 0;
};

// On each stream, spans stand in the order in which they began.
struct TraceChunk {
  std::vector<TraceEvent> events;
  std::int64_t dropped = 0;
  Nanoseconds taken_at = 0;
};

}  // namespace nnlap
