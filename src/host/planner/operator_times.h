#pragma once

#include "host/planner/exec_time.h"
#include "host/planner/survey.h"

namespace nnlap {

// Times every operator as a segment of its own on each target, and each two targets in turn for the
// cuts between them, whatever the budget. Operators that cannot be parted get no time.
ExecTimes time_each_operator(Survey& survey, CostMeter& meter);

}  // namespace nnlap
