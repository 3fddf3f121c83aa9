#pragma once

#include "host/request/request.h"
#include "host/result/findings.h"

// The commands that take several models or backends. A candidate's failure and Ctrl-C are results.
// Bad arguments or files are thrown.
namespace nnlap {

Findings compare_models(const ComparisonRequest& request);

Findings profile_models(const ComparisonRequest& request);

}  // namespace nnlap
