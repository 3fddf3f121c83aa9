#include "host/schedule/bound.h"

#include <algorithm>

namespace nnlap {
namespace {

double least_time_of(std::size_t task, std::span<const Means> means) {
  double least = kUnsupported;
  for (const Means& each : means) least = std::min(least, each.times[task]);
  return least;
}

}  // namespace

double least_time_in_line(std::span<const Means> means) {
  double sum = 0;
  for (std::size_t task = 0; task < means.front().times.size(); ++task)
    sum += least_time_of(task, means);
  return sum;
}

double least_time_of_path(const TaskGraph& graph, std::span<const Means> means) {
  std::vector<double> ends(graph.size());
  for (std::size_t task = 0; task < graph.size(); ++task) {
    for (const std::size_t tensor : graph.inputs(task))
      ends[task] = std::max(ends[task], ends[graph.tensors()[tensor].producer]);
    ends[task] += least_time_of(task, means);
  }
  return std::ranges::max(ends);
}

// The accelerator takes the tasks on which it saves the CPUs most, and a part of one more, until
// both are as busy.
double least_period(std::span<const Means> means) {
  struct Task {
    double on_cpus = kUnsupported;
    double on_accelerator = kUnsupported;
  };
  std::vector<Task> movable;
  double cpus = 0;
  double accelerator = 0;
  for (std::size_t index = 0; index < means.front().times.size(); ++index) {
    Task task;
    for (const Means& each : means) {
      double& least = each.accelerator ? task.on_accelerator : task.on_cpus;
      least = std::min(least, each.times[index] * (each.accelerator ? 1 : each.share_of_cpus));
    }
    if (task.on_cpus == kUnsupported) {
      accelerator += task.on_accelerator;
      continue;
    }
    cpus += task.on_cpus;
    if (task.on_accelerator != kUnsupported && task.on_cpus > 0) movable.push_back(task);
  }
  std::ranges::sort(movable, {},
                    [](const Task& task) { return task.on_accelerator / task.on_cpus; });
  for (const Task& task : movable) {
    const double part =
        std::clamp((cpus - accelerator) / (task.on_cpus + task.on_accelerator), 0.0, 1.0);
    cpus -= part * task.on_cpus;
    accelerator += part * task.on_accelerator;
  }
  return std::max(cpus, accelerator);
}

}  // namespace nnlap
