#pragma once

#include "host/planner/survey.h"

namespace nnlap {

// Times every operator as a segment of its own on each target, whatever the budget, and adds what
// the survey found of the cuts between each two. Operators that cannot be parted get no time.
ExecTimes time_each_operator(const Survey& survey, std::span<const Target> targets,
                             CostMeter& meter);

}  // namespace nnlap
