#pragma once

#include "core/plan/backend_spec.h"
#include "host/schedule/cost_table.h"

namespace nnlap {

// A backend that may be given part of a model.
struct Target {
  BackendSpec backend;
  bool accelerator = false;
  // Nanoseconds, by unit, or kUnsupported. For throughput they are with all its streams running.
  std::vector<double> times;
  // Otherwise it has the times of its family's fastest member, scaled to its own whole time.
  bool has_own_times = true;
  bool runs_whole = true;

  bool runs(std::size_t unit) const { return times[unit] != kUnsupported; }
};

}  // namespace nnlap
