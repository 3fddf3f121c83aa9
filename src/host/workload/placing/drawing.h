#pragma once

#include "host/result/plan_record.h"
#include "host/workload/setup.h"

namespace nnlap {

// The workload's operators, each in the segment that runs it. Refuses a compiled module.
Drawing draw(const Setup& setup, const std::optional<PlanRecord>& plan);

}  // namespace nnlap
