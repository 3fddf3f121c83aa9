#pragma once

#include <atomic>
#include <memory>

#include "core/trace/event.h"

// The trace module records what happens during a measurement, cheaply enough for the timed loop.
//
// A worker records events (event.h) into a TraceBuffer, directly or through a StageScope. The
// supervisor calls `take` and sends the chunk to the host, which turns the events into spans for a
// TraceSink (sink.h).
namespace nnlap {

// A bounded store of events, in memory that stays shared across a fork: the parent can still read
// what a child recorded before it crashed. Any thread may record. It reads no clock and allocates
// nothing, and events that find it full are counted.
class TraceBuffer {
 public:
  // With no capacity, tracing is off.
  explicit TraceBuffer(std::size_t capacity = 0);

  bool is_on() const { return shared_ != nullptr; }

  // Where the event now stands, or null.
  TraceEvent* record(const TraceEvent& event) {
    if (!is_on()) return nullptr;
    const std::size_t slot = shared_->offered.fetch_add(1, std::memory_order_relaxed);
    return slot < capacity_ ? &(events()[slot] = event) : nullptr;
  }

  // Returns the events and empties the buffer. No thread may be recording.
  TraceChunk take();

 private:
  struct Header {
    std::atomic<std::size_t> offered;
  };

  TraceEvent* events() const { return reinterpret_cast<TraceEvent*>(shared_.get() + 1); }

  std::shared_ptr<Header> shared_;  // The events follow the header.
  std::size_t capacity_;
};

// Records a stage as it begins, so that a stage that never ends is in the trace too.
class StageScope {
 public:
  StageScope(TraceBuffer& buffer, Mark stage)
      : event_(buffer.is_on() ? buffer.record({stage, 0, now(), TraceEvent::kUnfinished})
                              : nullptr) {}
  StageScope(const StageScope&) = delete;
  StageScope& operator=(const StageScope&) = delete;
  ~StageScope() {
    if (event_ != nullptr) event_->value = now() - event_->time;
  }

 private:
  TraceEvent* event_;
};

}  // namespace nnlap
