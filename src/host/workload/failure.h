#pragma once

#include "host/result/plan_record.h"
#include "host/workload/setup.h"

namespace nnlap {

// Engines rarely say which operator or flag is behind an error. This adds the likeliest as a hint,
// unless the error has one.
Error explain_failure(const Error& error, const Setup& setup, bool while_running);

// How far a candidate had come when it failed.
enum class Stage : std::uint8_t { kOpening, kFirstRun, kHasRun };

// Adds such a hint for a candidate that was being measured. Under a plan, runs of parts of the
// model find the operator.
Error explain_failure(const Error& error, const Setup& setup, const std::optional<PlanRecord>& plan,
                      Stage stage);

}  // namespace nnlap
