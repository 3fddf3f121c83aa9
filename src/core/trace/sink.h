#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/clock.h"

namespace nnlap {

// A line of a trace: one thread of one backend.
struct Track {
  int process = 0;
  int thread = 0;

  auto operator<=>(const Track&) const = default;
};

struct Span {
  std::string_view name;
  std::string_view category;  // "phase", "run", "segment", "transfer" or "operator".
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::string_view type;    // An operator's type, a segment's backend, or a transfer's tensors.
  std::string_view caveat;  // Why its place or its length is not to be taken as measured.
};

// Where a trace goes. A track is named before it is used; its spans come in the order in which they
// began, and nest strictly. No call throws, since a measurement outranks its trace.
class TraceSink {
 public:
  TraceSink() = default;
  TraceSink(const TraceSink&) = delete;
  TraceSink& operator=(const TraceSink&) = delete;
  virtual ~TraceSink() = default;

  virtual void name_track(Track track, std::string_view process, std::string_view thread) = 0;
  virtual void add_span(Track track, const Span& span) = 0;
  virtual void add_counter(int process, std::string_view name, Nanoseconds time, double value) = 0;

  // Ends a batch, within which every span lies whole. `dropped` counts from the trace's start.
  virtual void flush(std::int64_t dropped) = 0;
};

}  // namespace nnlap
