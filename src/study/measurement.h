#pragma once

#include <optional>

#include "inputs/dump.h"
#include "result/result.h"
#include "study/expectation.h"
#include "study/lane.h"
#include "study/request.h"
#include "study/setup.h"

namespace nnlap {

// What is to be done with the outputs, beyond checking them against a second backend.
struct OutputUses {
  Expectations expectations;
  Dumper dumper;
};

// Starts the lane, warms it up and times it, with nothing else running.
void time_alone(Lane& lane, const RunRequest& request, Result& result);

// Takes one backend through every phase, filling in `result` as it goes, so that the result is
// worth reporting if this throws Interrupted.
void measure(const Setup& setup, const Plan& plan, const RunRequest& request, OutputUses& uses,
             Result& result);

}  // namespace nnlap
