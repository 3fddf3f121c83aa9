#pragma once

#include "host/request/request.h"
#include "host/result/findings.h"

// The planner module finds the fastest correct way to run one model: whole on a backend, or split
// among several. `plan_model` is what `nnlap plan` calls; docs/planning.md gives the method.
//
// costing.h measures what the pieces of the model cost on each backend, proposals.h has the
// schedule module search those costs for splits, and export.h writes the chosen plan's files.
namespace nnlap {

// Measures costs, searches, races the proposed splits against every single backend, and confirms a
// split in fresh rounds before choosing it. Writes the export if asked. Failures and Ctrl-C are
// results.
Findings plan_model(const PlanRequest& request);

}  // namespace nnlap
