#pragma once

#include "host/doctor/checklist.h"

namespace nnlap {

// Runs a worker on each cluster, and sees where that worker really was.
void check_pinning(Checklist& list, Runner& runner);

// The clock that times every run: by itself, and against this machine's.
void check_clock(Checklist& list, Runner& runner);

}  // namespace nnlap
