#pragma once

#include <map>

#include "core/trace/event.h"
#include "core/trace/sink.h"
#include "host/request/observer.h"

namespace nnlap {

// Turns what workers record into named spans and counters, for any number of sinks. Each label is a
// process of the trace.
class Tracer : public ForwardingObserver {
 public:
  // Past `most_details` runs and operators, more are dropped and counted. Phases and counters are
  // always kept.
  Tracer(Observer& next, std::vector<TraceSink*> sinks, std::int64_t most_details)
      : ForwardingObserver(next), sinks_(std::move(sinks)), details_left_(most_details) {}

  bool wants_trace() const override { return true; }
  void on_trace(const std::string& label, const TraceChunk& chunk) override;

  // The segments of a worker whose plan was never announced are left out.
  void on_plan(const std::string& label, const Plan& plan) override;

  void on_compiled(Nanoseconds duration) override;
  void on_profile(const std::string& label, const KernelProfile& kernels,
                  const Attribution& attribution) override;

  std::int64_t dropped() const { return dropped_; }

 private:
  struct SegmentNames {
    std::string name;
    std::string backend;
    std::string incoming;    // Its tensors from other segments.
    bool is_shared = false;  // By all the streams, as in a pipeline.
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
