#include "host/planner/operator_times.h"

namespace nnlap {

ExecTimes time_each_operator(const Survey& survey, std::span<const Option> options,
                             CostMeter& meter) {
  const CutGraph& graph = survey.pieces().cut_graph();
  const Pieces units = Pieces::of_each_unit(graph);
  const Probes probes(units, options);
  std::vector<Placement> placements;
  for (std::size_t option = 0; option < options.size(); ++option)
    placements.push_back(probes.in_runs(option, 1));
  const auto costs = meter.measure(placements, Budget::kNoLimit);

  ExecTimes times;
  for (std::size_t option = 0; option < options.size(); ++option) {
    const BackendSpec& backend = options[option].backend;
    for (std::size_t unit = 0; costs[option] && unit < units.size(); ++unit) {
      const std::vector<std::size_t>& operators = graph.units()[unit].operators;
      if (operators.size() > 1) continue;
      const double time =
          units.size() == 1 ? costs[option]->time : costs[option]->segments[unit].time;
      times.record(backend, graph.graph().operators[operators.front()], graph.values(),
                   probes.runs(option, unit) ? time : kUnsupported);
    }
    const auto& tensors = survey.pieces().tasks().tensors();
    for (std::size_t other = 0; other < options.size(); ++other) {
      for (std::size_t tensor = 0; other != option && tensor < tensors.size(); ++tensor) {
        if (const auto cost = survey.cut_cost(option, other, tensor))
          times.record_transfer(backend, options[other].backend, tensors[tensor].bytes, *cost);
      }
    }
  }
  return times;
}

}  // namespace nnlap
