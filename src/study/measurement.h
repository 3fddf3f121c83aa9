#pragma once

#include "study/lane.h"
#include "study/output_uses.h"
#include "study/request.h"

namespace nnlap {

// Starts the lane, warms it up and times it, with nothing else running.
void time_alone(Lane& lane, const RunRequest& request, Result& result);

// Takes one backend through every phase, filling in `result` as it goes, so that the result is
// worth reporting if this throws Interrupted.
void measure(const Setup& setup, const Plan& plan, const RunRequest& request, OutputUses& uses,
             Result& result);

}  // namespace nnlap
