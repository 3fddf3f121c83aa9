#pragma once

#include "host/request/request.h"
#include "host/workload/workload.h"

namespace nnlap {

// Makes ordinary inputs of the optional ones that the request names: with a value, in a file of
// tensors, with a shape or in a feed. The others stay left out.
Workload with_named_inputs(Workload workload, const RunRequest& request);

}  // namespace nnlap
