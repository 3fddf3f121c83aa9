#pragma once

#include "core/system/throttling.h"
#include "core/trace/buffer.h"

namespace nnlap {

struct WorkerSetup {
  CpuSet cpus;
  bool is_pinned = false;  // A worker must then pin itself: a pause may have moved its parent.
  ThrottleWatch throttling;
  bool tracing = false;
};

// Answers the requests that arrive on a descriptor, for one plan, until it closes.
void serve_as_worker(int descriptor, TraceBuffer& trace, const WorkerSetup& setup);

}  // namespace nnlap
