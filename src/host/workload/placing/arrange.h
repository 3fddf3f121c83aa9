#pragma once

#include "host/workload/open_model.h"

namespace nnlap {

// The candidate's plan for a setup. `description` must have the candidate's backend, complete; if
// the candidate is a plan, this records that in its place.
Plan arrange(OpenModel& model, const Setup& setup, const CandidateRequest& candidate,
             Description& description);

// The segments of a placement, in files that their engines open.
LoadedPlan load_placement(const Setup& setup, const Placement& placement, Observer& observer,
                          Notices& notices);

// What tells the candidate from others, given its backend.
std::string label_of(const CandidateRequest& candidate, const BackendSpec& backend);

}  // namespace nnlap
