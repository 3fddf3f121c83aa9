#include "host/planner/operator_times.h"

#include "host/planner/probes.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostTurnsOfAPair = 8;

void time_operators(const Pieces& units, std::span<const Target> targets, std::size_t target,
                    CostMeter& meter, ExecTimes& times) {
  const CutGraph& graph = units.cut_graph();
  const std::optional<Cost> cost = meter.measure(
      make_probe(units, targets, [&](std::size_t unit) { return ProbeTurn{target, unit}; }), {});
  for (std::size_t unit = 0; cost && unit < units.size(); ++unit) {
    const std::vector<std::size_t>& operators = graph.units()[unit].operators;
    if (operators.size() > 1) continue;
    const double time = units.size() == 1 ? cost->time : cost->segments[unit].time;
    times.record(targets[target].backend, graph.graph().operators[operators.front()],
                 graph.values(), targets[target].runs(unit) ? time : kUnsupported);
  }
}

void time_cuts(Survey& survey, std::size_t one, std::size_t other, CostMeter& meter,
               ExecTimes& times) {
  const Pieces& pieces = survey.pieces();
  const std::size_t length = 1 + (pieces.size() / kMostTurnsOfAPair);
  const Placement probe = make_probe(pieces, survey.targets(), [&](std::size_t task) {
    return ProbeTurn{task / length % 2 == 0 ? one : other, task / length};
  });
  const std::optional<Cost> cost = meter.measure(probe, {});
  if (!cost) return;
  survey.learn(probe, *cost);
  const auto& tensors = pieces.tasks().tensors();
  for (const auto& [from, to] : {std::pair(one, other), std::pair(other, one)}) {
    for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor)
      times.record_transfer(survey.targets()[from].backend, survey.targets()[to].backend,
                            tensors[tensor].bytes, survey.cut_cost(from, to, tensor));
  }
}

}  // namespace

ExecTimes time_each_operator(Survey& survey, CostMeter& meter) {
  const Pieces units = Pieces::of_each_unit(survey.pieces().cut_graph());
  ExecTimes times;
  for (std::size_t target = 0; target < survey.targets().size(); ++target) {
    time_operators(units, survey.targets(), target, meter, times);
    for (std::size_t earlier = 0; earlier < target; ++earlier)
      time_cuts(survey, earlier, target, meter, times);
  }
  return times;
}

}  // namespace nnlap
