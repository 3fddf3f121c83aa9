#pragma once

#include <vector>

#include "host/request/request.h"
#include "host/result/findings.h"

namespace nnlap {

// Measures one backend on one model: a result for each setting of its shapes. An engine's failure
// and Ctrl-C are results. Bad arguments or files are thrown, unless something was measured first.
Findings run_study(const RunRequest& request, const std::optional<BackendSpec>& backend);

}  // namespace nnlap
