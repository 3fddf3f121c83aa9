#pragma once

#include <map>

#include "core/plan/plan.h"
#include "core/trace/event.h"
#include "core/trace/sink.h"
#include "host/attribution/attribute.h"

namespace nnlap {

// Turns what workers record into named spans and counters, for any number of sinks. Each label is a
// process of the trace.
class Tracer {
 public:
  // Past `most_details` runs and operators, more are dropped and counted. Phases and counters are
  // always kept.
  Tracer(std::vector<TraceSink*> sinks, std::int64_t most_details)
      : sinks_(std::move(sinks)), details_left_(most_details) {}

  void add_chunk(const std::string& label, const TraceChunk& chunk);

  // Without this, a worker's segments are left out.
  void name_segments(const std::string& label, const Plan& plan);

  // Work of nnlap's own, which has just ended.
  void add_own_phase(std::string_view name, Nanoseconds duration);

  void add_operators(const std::string& label, const KernelProfile& kernels,
                     const Attribution& attribution);

  std::int64_t dropped() const { return dropped_; }

 private:
  struct SegmentNames {
    std::string name;
    std::string backend;
    std::string incoming;  // Its tensors from other segments.
  };

  void add_segment_event(const std::string& label, const TraceEvent& event);
  Track track_of(const std::string& label, const std::string& thread);
  void add_span(Track track, const Span& span);
  void flush();

  std::vector<TraceSink*> sinks_;
  std::int64_t details_left_;
  std::int64_t dropped_ = 0;
  std::map<std::string, std::vector<SegmentNames>> segments_;  // By label.
  std::map<std::string, int> processes_{{"nnlap", 0}};
  std::map<std::pair<int, std::string>, Track> tracks_;
};

}  // namespace nnlap
