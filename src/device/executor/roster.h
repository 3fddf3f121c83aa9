#pragma once

#include "core/plan/plan.h"
#include "core/system/cpu_set.h"

namespace nnlap {

// Which lane runs each of a plan's segments, in what order, after what, and on which CPUs.
// Outside a pipeline, lane 0 is the thread that asks for a run; under `linear` and `dataflow` it is
// the only one.
struct Roster {
  struct Duty {
    std::size_t lane = 0;
    std::size_t turn = 0;  // In its lane's queue.
    bool alone = false;
    CpuSet cpus;  // Its backend's own, or else its lane's unless it is alone. Empty for any.
    // By lane: how many of its segments are sure to be finished before this one begins.
    std::vector<std::size_t> finished_before;
  };
  struct Lane {
    std::vector<std::size_t> queue;
    int threads = 1;  // The most that a segment of its takes, of those that are not alone.
    CpuSet cpus;  // Empty if there are too few for each to have its own, or backends name theirs.
  };

  Roster(const Plan& plan, const CpuSet& cpus);

  // Whether segment `first` is sure to be finished before segment `second` begins.
  bool precedes(std::size_t first, std::size_t second) const {
    return duties[first].turn < duties[second].finished_before[duties[first].lane];
  }

  std::vector<std::size_t> order;  // Of all segments. Each queue is in this order.
  std::vector<Duty> duties;        // By segment.
  std::vector<Lane> lanes;
  bool may_spin = false;  // No two lanes share a CPU.
};

}  // namespace nnlap
