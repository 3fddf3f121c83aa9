#pragma once

#include "core/system/cpu_set.h"
#include "device/engine/session.h"

namespace nnlap {

// Runs a session for each of the plan's segments, one input at a time, under the plan's executor.
// Over a fixed link the two engines share memory if both can; any other tensor is copied, within
// the time of the run. Where nothing is copied, a run allocates nothing.
std::unique_ptr<Session> make_plan_session(Plan plan,
                                           std::vector<std::unique_ptr<Session>> sessions,
                                           const CpuSet& cpus);

}  // namespace nnlap
