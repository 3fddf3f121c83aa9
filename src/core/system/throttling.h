#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/system/cpu_set.h"

namespace nnlap {

// Looks for the kernel's own word that CPUs are held back for heat. A slow run, a low clock or a
// high temperature is no such word.
class ThrottleWatch {
 public:
  ThrottleWatch() = default;

  // `watch_limits` is for when nothing but heat would lower the clocks' limits.
  ThrottleWatch(const CpuSet& cpus, bool watch_limits);

  // Whether a cooling device of these CPUs is engaged, or the limit on one's clock is below what it
  // was when this object was made.
  bool is_held_back(const CpuSet& cpus) const;

  // A running total of the kernel's throttling events on `cpus`.
  std::int64_t count_events(const CpuSet& cpus) const;

 private:
  struct Reading {
    int cpu = 0;
    std::string path;
    std::int64_t value = 0;
  };

  std::vector<Reading> cooling_states_;  // With a CPU of -1 if the kernel does not say which.
  std::vector<Reading> limits_;
  std::vector<Reading> event_counts_;
};

}  // namespace nnlap
