#include "host/planner/operator_times.h"

namespace nnlap {

ExecTimes time_each_operator(const Survey& survey, std::span<const Target> targets,
                             CostMeter& meter) {
  const CutGraph& graph = survey.pieces().cut_graph();
  const Pieces units = Pieces::of_each_unit(graph);
  const Probes probes(units, targets);
  std::vector<Placement> placements;
  for (std::size_t target = 0; target < targets.size(); ++target)
    placements.push_back(probes.in_runs(target, 1));
  const auto costs = meter.measure(placements, Budget::kNoLimit);

  ExecTimes times;
  for (std::size_t target = 0; target < targets.size(); ++target) {
    const BackendSpec& backend = targets[target].backend;
    for (std::size_t unit = 0; costs[target] && unit < units.size(); ++unit) {
      const std::vector<std::size_t>& operators = graph.units()[unit].operators;
      if (operators.size() > 1) continue;
      const double time =
          units.size() == 1 ? costs[target]->time : costs[target]->segments[unit].time;
      times.record(backend, graph.graph().operators[operators.front()], graph.values(),
                   probes.runs(target, unit) ? time : kUnsupported);
    }
    const auto& tensors = survey.pieces().tasks().tensors();
    for (std::size_t other = 0; other < targets.size(); ++other) {
      for (std::size_t tensor = 0; other != target && tensor < tensors.size(); ++tensor) {
        if (const auto cost = survey.cut_cost(target, other, tensor))
          times.record_transfer(backend, targets[other].backend, tensors[tensor].bytes, *cost);
      }
    }
  }
  return times;
}

}  // namespace nnlap
