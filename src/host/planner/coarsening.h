#pragma once

#include "host/planner/target.h"
#include "host/workload/placing/pieces.h"

namespace nnlap {

// Pieces that are few enough to search. They part wherever the targets' times make a cut worth
// trying, as finely as one unit, and wherever a target's refusals begin or end. Between those
// places, light operators stay with what they follow, since engines fuse them; then neighbours are
// joined, first those that are small and could not run side by side. `units` has a task for each.
Pieces coarsen(const Pieces& units, std::span<const Target> targets);

}  // namespace nnlap
