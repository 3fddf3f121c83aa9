#include "host/workload/placing/pieces.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "host/schedule/forecast.h"

namespace nnlap {

Pieces::Pieces(const CutGraph& graph, std::vector<std::size_t> starts)
    : graph_(&graph), edges_(std::move(starts)), tasks_(edges_.size()) {
  edges_.push_back(graph.units().size());
  std::map<ValueId, std::set<std::size_t>> consumers;
  for (std::size_t unit = 0; unit < graph.units().size(); ++unit) {
    for (const ValueId id : graph.units()[unit].inputs) {
      const auto maker = graph.maker_of(id);
      if (maker && task_of(*maker) != task_of(unit)) consumers[id].insert(task_of(unit));
    }
  }
  for (const auto& [id, tasks] : consumers) {
    const TensorSpec& spec = graph.values()[id];
    tasks_.add({task_of(*graph.maker_of(id)),
                {tasks.begin(), tasks.end()},
                static_cast<double>(byte_size(spec.type, *spec.shape))});
  }
}

Pieces Pieces::of_each_unit(const CutGraph& graph) {
  std::vector<std::size_t> starts(graph.units().size());
  std::iota(starts.begin(), starts.end(), 0);
  return {graph, std::move(starts)};
}

std::size_t Pieces::task_of(std::size_t unit) const {
  return std::ranges::upper_bound(edges_, unit) - edges_.begin() - 1;
}

std::vector<std::size_t> Pieces::tasks_of(std::span<const std::size_t> units) const {
  std::vector<std::size_t> tasks;
  for (const std::size_t unit : units) {
    if (tasks.empty() || tasks.back() != task_of(unit)) tasks.push_back(task_of(unit));
  }
  return tasks;
}

std::vector<std::size_t> Pieces::units_of(std::span<const std::size_t> tasks) const {
  std::vector<std::size_t> units;
  for (const std::size_t task : tasks) {
    for (std::size_t unit = edges_[task]; unit < edges_[task + 1]; ++unit) units.push_back(unit);
  }
  return units;
}

Placement Pieces::place(Executor executor, std::vector<PlacedSegment> segments,
                        std::span<const std::vector<std::size_t>> tasks) const {
  Placement placement{executor, std::move(segments)};
  if (placement.is_whole()) return placement;
  std::set<ValueId> crossing;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    std::vector<std::size_t> units = units_of(tasks[i]);
    std::ranges::sort(units);
    placement.segments[i].operators = graph_->ranges_of(units);
    for (const std::size_t unit : units) {
      for (const ValueId id : graph_->units()[unit].inputs) {
        const auto maker = graph_->maker_of(id);
        if (maker && !std::ranges::binary_search(units, *maker)) crossing.insert(id);
      }
    }
  }
  // All are written down, so that a plan does not depend on what its reader can infer.
  for (const ValueId id : crossing)
    placement.tensors.push_back(
        graph_->as_learned(id, graph_->values()[id].type, *graph_->values()[id].shape));
  return placement;
}

Placement Pieces::place(Executor executor, const CostTable& table, const Schedule& schedule,
                        std::span<const BackendSpec> backends) const {
  Forecaster forecaster(table);
  const double time = forecaster.play(schedule);
  std::vector<PlacedSegment> segments;
  for (const Stretch& stretch : forecaster.stretches()) {
    const Processor& processor = table.processors[stretch.processor];
    segments.push_back({backends[stretch.processor],
                        {},
                        processor.lane,
                        processor.alone && executor == Executor::kParallel,
                        stretch.duration});
  }
  std::vector<std::vector<std::size_t>> tasks(segments.size());
  for (const std::size_t task : schedule.order) tasks[forecaster.stretch_of(task)].push_back(task);
  Placement placement = place(executor, std::move(segments), tasks);
  placement.predicted = time;
  return placement;
}

}  // namespace nnlap
