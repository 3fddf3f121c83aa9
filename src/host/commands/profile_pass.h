#pragma once

#include "host/attribution/quiet_times.h"
#include "host/candidates/measurement.h"

namespace nnlap {

// Gives each candidate that was timed its profile. Each gets a worker with the engine's profiler on
// and one without, and all take turns, so that neither the overhead nor a difference between two
// profiles is the machine's drift. Returns the quiet times of each measurement's rows.
std::vector<QuietTimes> run_profile_pass(std::span<Measurement* const> measurements,
                                         const RunRequest& request);

}  // namespace nnlap
