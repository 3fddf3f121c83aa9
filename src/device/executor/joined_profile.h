#pragma once

#include <span>

#include "core/plan/kernel_profile.h"

namespace nnlap {

// One profile from those of a plan's segments. `starts` has, for each run, when each segment began
// within it. If any engine tells only means, so does the whole.
KernelProfile join_profiles(std::vector<KernelProfile> parts,
                            std::vector<std::vector<Nanoseconds>> starts);

}  // namespace nnlap
