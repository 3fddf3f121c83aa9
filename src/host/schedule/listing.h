#pragma once

#include "host/schedule/cost_table.h"

namespace nnlap {

// Schedules that are built in one pass.

// HEFT: in order of rank, each task takes the earliest finish on any processor, in a gap if one
// fits. Cuts are priced into that finish. A processor that is alone gets only what no other can
// run.
Schedule schedule_by_rank(const CostTable& table);

// For one lane, with each task's processor given: an order that changes processor seldom.
Schedule order_with_few_turns(const TaskGraph& graph, std::vector<std::size_t> processor);

// The best processors of lane 0 for the tasks in their own order, by dynamic programming. It is
// exact for a chain; elsewhere a cut is taken to cost all the tensors that are alive across it.
Schedule schedule_as_chain(const CostTable& table);

}  // namespace nnlap
