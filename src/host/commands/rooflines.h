#pragma once

#include "host/candidates/measurement.h"

namespace nnlap {

// Gives each profile that ran on one set of CPU threads their roofline, and places its rows under
// it. A roofline that cannot be measured is only noted.
void add_rooflines(std::span<Measurement* const> measurements, const RunRequest& request);

}  // namespace nnlap
