#pragma once

#include <string>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "protocol/frame.h"

namespace nnlap {

// The supervisor's hold on one worker, which is killed with this object.
class WorkerProcess {
 public:
  WorkerProcess();

  // The worker's reply, or nothing if `hang_up` became readable first. If the worker dies or takes
  // longer than `timeout`, it is ended and an Error says what happened.
  std::optional<protocol::Frame> exchange(const protocol::Frame& request, Nanoseconds timeout,
                                          int hang_up);

  // What the worker has printed since the last call.
  std::string take_log();

 private:
  explicit WorkerProcess(std::pair<FileDescriptor, FileDescriptor> sockets);

  MemoryFile log_{"nnlap-log"};
  FileDescriptor socket_;
  std::int64_t earlier_memory_kills_;
  ChildProcess process_;
};

}  // namespace nnlap
