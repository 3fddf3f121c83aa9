#pragma once

#include "core/system/throttling.h"
#include "core/trace/buffer.h"

namespace nnlap {

// Answers the requests that arrive on a descriptor, for one plan, until it closes.
void serve_as_worker(int descriptor, TraceBuffer& trace, const ThrottleWatch& throttling);

}  // namespace nnlap
