#pragma once

#include <string>

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/process.h"
#include "core/protocol/frame.h"
#include "core/trace/buffer.h"
#include "device/runner/worker.h"

namespace nnlap {

// The supervisor's hold on one worker, which is killed with this object.
class WorkerProcess {
 public:
  explicit WorkerProcess(const WorkerSetup& setup);

  void pause() const { process_.pause(); }
  void resume() const { process_.resume(); }

  // The worker's reply, or nothing if `hang_up` became readable first. If the worker dies or takes
  // longer than `timeout`, it is ended and an Error says what happened.
  std::optional<protocol::Frame> exchange(const protocol::Frame& request, Nanoseconds timeout,
                                          int hang_up);

  // What the worker has recorded, and printed, since the last call; also after its death.
  TraceChunk take_trace() { return trace_.take(); }
  std::string take_log();

 private:
  WorkerProcess(const WorkerSetup& setup, std::pair<FileDescriptor, FileDescriptor> sockets);

  MemoryFile log_{"nnlap-log"};
  off_t log_taken_ = 0;
  TraceBuffer trace_;
  FileDescriptor socket_;
  std::int64_t earlier_memory_kills_;
  ChildProcess process_;
};

}  // namespace nnlap
