#pragma once

#include "host/workload/open_model.h"

namespace nnlap {

// The contender's plan for a setup. `result` must have the contender's backend, complete; if the
// contender is a plan, this records that in its place.
Plan arrange(OpenModel& model, const Setup& setup, const Contender& contender, Result& result);

// The segments of a placement, in files that their engines open.
LoadedPlan load_placement(const Setup& setup, const Placement& placement, const Progress& progress,
                          Notices& notices);

// What tells the contender from others, given its backend.
std::string label_of(const Contender& contender, const BackendSpec& backend);

}  // namespace nnlap
