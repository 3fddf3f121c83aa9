#pragma once

#include "core/cutting/cut_graph.h"
#include "host/schedule/cost_table.h"

namespace nnlap {

// A cut graph as a scheduler's tasks. Each is a run of successive units.
class Pieces {
 public:
  // `starts` has the first unit of each, ascending from 0. The graph must outlive this object.
  Pieces(const CutGraph& graph, std::vector<std::size_t> starts);
  static Pieces of_each_unit(const CutGraph& graph);

  const CutGraph& cut_graph() const { return *graph_; }
  const TaskGraph& tasks() const { return tasks_; }
  std::size_t size() const { return tasks_.size(); }
  std::vector<std::size_t> units_of(std::span<const std::size_t> tasks) const;
  std::vector<std::size_t> tasks_of(std::span<const std::size_t> units) const;  // Both ascending.

  // With the learned tensors that its cuts need. One segment stands for the whole model.
  Placement place(Executor executor, std::vector<PlacedSegment> segments,
                  std::span<const std::vector<std::size_t>> tasks) const;

  // The segments that the schedule forms, with their forecast times. `backends` is by processor.
  Placement place(Executor executor, const CostTable& table, const Schedule& schedule,
                  std::span<const BackendSpec> backends) const;

 private:
  std::size_t task_of(std::size_t unit) const;

  const CutGraph* graph_;
  std::vector<std::size_t> edges_;  // The starts, and then the number of units.
  TaskGraph tasks_;
};

}  // namespace nnlap
