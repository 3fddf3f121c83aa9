#pragma once

#include "host/inputs/tracing/estimates.h"

namespace nnlap::tracing {

// Whether every output is empty, or the result of every matrix operator is.
bool leaves_nothing_to_compute(const Outline& outline, const Estimates& estimates);

}  // namespace nnlap::tracing
