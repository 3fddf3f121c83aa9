#pragma once

#include "core/base/error.h"
#include "core/system/cpu_set.h"
#include "device/engine/session.h"

namespace nnlap {

// Runs a session for each of the plan's segments, under the plan's executor. Over a fixed link the
// two engines share memory if both can; any other tensor is copied, within the time of the run.
// Where nothing is copied, a run allocates nothing.
std::unique_ptr<Session> make_plan_session(Plan plan,
                                           std::vector<std::unique_ptr<Session>> sessions,
                                           const CpuSet& cpus);

// Calls `body`. If the plan has several segments, an Error that leaves it names this one.
template <typename Body>
void in_segment(const Plan& plan, std::size_t segment, const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    if (plan.segments.size() == 1) throw;
    throw error.with_context(
        fmt::format("segment {} on {}", segment, plan.segments[segment].backend.name()));
  }
}

}  // namespace nnlap
