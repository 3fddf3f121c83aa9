#pragma once

#include <cstdint>
#include <map>

#include "core/plan/plan.h"
#include "core/system/cpu_set.h"

namespace nnlap {

// Keeps a worker's threads on their CPUs, on a device that pauses idle cores and moves their
// threads elsewhere. On any other device it does nothing.
//
// Call `renew` before timed work, and `look_back` after it.
class CpuHold {
 public:
  enum class Outcome : std::uint8_t {
    kHeld,
    kShort,  // Fewer cores were awake than the threads could use.
    kLost,   // A thread ran on other CPUs than its own.
  };

  CpuHold() = default;

  // `cpus` are the worker's. The plan's segments may name some of those.
  CpuHold(CpuSet cpus, const Plan& plan, int streams);

  // Wakes the CPUs, and pins again the threads that were moved. Returns whether it had to.
  bool renew();

  Outcome look_back();

 private:
  // How many cores of a set should be awake.
  struct Need {
    std::size_t for_threads = 1;
    std::size_t within_reach = 1;  // Fewer once waking has failed, since trying heats the device.
  };

  // The narrowest of the sets that holds `mask`.
  const CpuSet& home_for(const CpuSet& mask) const;

  // The threads that may now run outside the home that they had when first seen.
  std::vector<int> find_moved_threads();

  CpuSet cpus_;
  std::map<CpuSet, Need> needs_;
  std::map<int, CpuSet> homes_;  // By thread.
  std::uint64_t broken_pins_ = 0;
};

}  // namespace nnlap
