#pragma once

#include <vector>

#include "host/request/request.h"
#include "host/result/findings.h"

// The commands module has a function for each command that runs or inspects a model. Each takes a
// request, composes the modules below it, and returns what a report needs; none prints anything.
namespace nnlap {

// Measures one backend on one model: a result for each setting of its shapes. An engine's failure
// and Ctrl-C are results. Bad arguments or files are thrown, unless something was measured first.
Findings run_model(const RunRequest& request, const std::optional<BackendSpec>& backend);

}  // namespace nnlap
