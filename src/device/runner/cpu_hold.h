#pragma once

#include <map>
#include <set>

#include "core/plan/plan.h"
#include "core/system/cpu_set.h"

namespace nnlap {

// Keeps a worker's threads on their CPUs, on a device that pauses idle cores and moves their
// threads elsewhere. On any other device it does nothing.
//
// Call `renew` before a block of runs, and `has_held` after it.
class CpuHold {
 public:
  CpuHold() = default;

  // `cpus` are the worker's. The plan's segments may name some of those.
  CpuHold(CpuSet cpus, const Plan& plan);

  // Wakes the CPUs, and pins again the threads that were moved.
  void renew();

  // Whether no CPU has been lost and no thread moved since `renew`.
  bool has_held();

 private:
  // The threads that may now run where they could not when first seen.
  std::vector<int> find_moved_threads();

  CpuSet cpus_;
  std::set<CpuSet> needed_;      // Each must have a core awake.
  std::map<int, CpuSet> homes_;  // By thread.
};

}  // namespace nnlap
