#pragma once

#include "host/attribution/attribute.h"

namespace nnlap {

// By row: its time in those runs in which other work on the device least held it up. That is the
// lowest decile of its times, and never more than the row's own mean.
using QuietTimes = std::vector<double>;

QuietTimes find_quiet_times(const KernelProfile& kernels, const Attribution& attribution);

}  // namespace nnlap
