#pragma once

#include "host/request/request.h"
#include "host/result/findings.h"

namespace nnlap {

// Measures costs, searches, races the finalists against every single backend, and confirms a split
// in fresh rounds before choosing it. Writes the export if asked. Failures and Ctrl-C are results.
Findings plan_model(const PlanRequest& request);

}  // namespace nnlap
