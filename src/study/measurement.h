#pragma once

#include <optional>

#include "inputs/dump.h"
#include "result/result.h"
#include "study/expectation.h"
#include "study/request.h"
#include "study/setup.h"

namespace nnlap {

// What is to be done with the outputs, beyond checking them against a second backend.
struct OutputUses {
  Expectations expectations;
  Dumper dumper;
};

// Takes one backend through every phase, filling in `result` as it goes, so that the result is
// worth reporting if this throws Interrupted.
void measure(const Setup& setup, const Plan& plan, const RunRequest& request, OutputUses& uses,
             Result& result);

// Adds to an engine's error what its cause is likely to be, if it says nothing of that itself.
Error explain_failure(const Error& error, const Setup& setup, bool while_running);

}  // namespace nnlap
