#pragma once

#include <string>
#include <string_view>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/protocol/messages.h"
#include "host/kit/observer.h"

namespace nnlap {

// Hears what happens on the link to a device. A Runner calls each method on the thread that called
// the Runner.
class RunnerObserver : public KitObserver {
 public:
  // A wait for another nnlap to leave the device begins. `reason` is a sentence for the user.
  virtual void on_queued(std::string_view /*reason*/) {}

  // A wait for the device, or for cooling, has just ended.
  virtual void on_pause(Nanoseconds /*duration*/) {}

  // `done` is the share of the file that has reached the device, from 0 to 1.
  virtual void on_staging(std::string_view /*file*/, double /*done*/) {}

  // What an engine printed.
  virtual void on_log(std::string_view /*text*/) {}

  // What a program under protocol::Execute printed.
  virtual void on_print(const protocol::Printed& /*printed*/) {}

  // Called just before DeviceLost is first thrown.
  virtual void on_lost(const Error& /*cause*/) {}

  // Asked once, on connecting. Workers record a trace only if the answer is yes.
  virtual bool wants_trace() const { return false; }

  // A piece of the trace of the worker with this label, in the host's time.
  virtual void on_trace(const std::string& /*label*/, const TraceChunk& /*chunk*/) {}
};

}  // namespace nnlap
