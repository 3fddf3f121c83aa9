#pragma once

#include "host/result/findings.h"

namespace nnlap {

// Gives each profile the advice that its own times support, and those of the other results.
// docs/profiling.md gives the rules.
void add_advice(Findings& findings);

}  // namespace nnlap
