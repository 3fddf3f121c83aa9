#pragma once

#include <span>

#include "host/schedule/cost_table.h"

// Times that no schedule can beat, since they take every cut to be free.
namespace nnlap {

// One way to run tasks.
struct Means {
  std::span<const double> times;  // By task.
  double share_of_cpus = 1;       // That it keeps busy meanwhile.
  bool accelerator = false;
};

// With each task where it is quickest, one after another.
double least_time_in_line(std::span<const Means> means);

// The same, along the longest path alone.
double least_time_of_path(const TaskGraph& graph, std::span<const Means> means);

// With the CPUs, and the accelerator if there is one, never idle.
double least_period(std::span<const Means> means);

}  // namespace nnlap
