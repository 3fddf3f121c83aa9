#pragma once

#include "host/measure/lane.h"
#include "host/request/request.h"
#include "host/verify/output_uses.h"

namespace nnlap {

// Starts the lane, warms it up and times it, with nothing else running.
void time_alone(Lane& lane, const RunRequest& request, Result& result);

// Takes one backend through every phase, filling in `result` as it goes, so that the result is
// worth reporting if this throws Interrupted.
void measure(const Setup& setup, const Plan& plan, const RunRequest& request, OutputUses& uses,
             Result& result);

}  // namespace nnlap
