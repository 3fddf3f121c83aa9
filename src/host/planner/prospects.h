#pragma once

#include "host/planner/target.h"
#include "host/result/planning.h"
#include "host/workload/placing/pieces.h"

// What the targets' times tell before any split is tried. `units` has a task for each unit.
namespace nnlap {

// How many times as fast as the first target any split could be, if its cuts were free.
struct GainBounds {
  double in_line = 1;       // With each operator where it is quickest.
  double side_by_side = 1;  // With branches at once too, or for throughput with nothing idle.
};
GainBounds bound_gains(const Pieces& units, std::span<const Target> targets, Goal goal,
                       std::size_t cpus);

// The operators that cost a target most beyond what they take on another, the dearest first.
std::vector<SlowSpot> find_slow_spots(const Pieces& units, std::span<const Target> targets);

}  // namespace nnlap
