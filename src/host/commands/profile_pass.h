#pragma once

#include "host/candidates/field.h"

namespace nnlap {

// Gives each entrant that was timed its profile. Each gets a worker with the engine's profiler on
// and one without, and all take turns, so that neither the overhead nor a difference between two
// profiles is the machine's drift.
void run_profile_pass(std::deque<Entrant>& entrants, const RunRequest& request);

}  // namespace nnlap
