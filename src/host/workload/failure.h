#pragma once

#include "host/result/result.h"
#include "host/workload/setup.h"

namespace nnlap {

// Engines rarely say which operator or flag is behind an error. This adds the likeliest as a hint,
// unless the error has one.
Error explain_failure(const Error& error, const Setup& setup, bool while_running);

// The same for a result that was being measured. Under a plan, trials find the operator.
Error explain_failure(const Error& error, const Setup& setup, const Result& result);

}  // namespace nnlap
