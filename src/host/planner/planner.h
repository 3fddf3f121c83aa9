#pragma once

#include "host/request/request.h"
#include "host/result/findings.h"

// The planner module finds the fastest correct way to run one model: whole on a backend, or split
// among several. `plan_model` is what `nnlap plan` calls; docs/planning.md gives the method.
//
// Each step works on the Field (field.h), which has the candidates and, from the first check on, a
// leader: the answer so far.
//
//   screening.h   times the single backends
//   splitting.h   profiles them (targets.h), bounds the gain (prospects.h), and tries splits
//   settings.h    tries the engines' own settings
//   finals.h      races what is left in fresh processes, and chooses
namespace nnlap {

// Writes the export if asked. Failures and Ctrl-C are results.
Findings plan_model(const PlanRequest& request);

}  // namespace nnlap
