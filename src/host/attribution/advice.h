#pragma once

#include "host/attribution/quiet_times.h"
#include "host/result/findings.h"

namespace nnlap {

// Gives each profile the advice that its own times support, and those of the other results.
// docs/profiling.md gives the rules. `quiet_times` is by result.
void add_advice(Findings& findings, std::span<const QuietTimes> quiet_times);

}  // namespace nnlap
