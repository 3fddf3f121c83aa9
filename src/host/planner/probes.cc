#include "host/planner/probes.h"

namespace nnlap {

Placement make_probe(const Pieces& pieces, std::span<const Target> targets,
                     const std::function<ProbeTurn(std::size_t task)>& turn_of) {
  std::vector<PlacedSegment> segments;
  std::vector<std::vector<std::size_t>> tasks;
  std::optional<ProbeTurn> previous;
  for (std::size_t task = 0; task < pieces.size(); ++task) {
    ProbeTurn turn = turn_of(task);
    const std::size_t unit = pieces.units_of({&task, 1}).front();
    for (std::size_t other = 0; !targets[turn.target].runs(unit); ++other) turn.target = other;
    if (std::exchange(previous, turn) != turn) {
      segments.push_back({.backend = targets[turn.target].backend});
      tasks.emplace_back();
    }
    tasks.back().push_back(task);
  }
  return pieces.place(Executor::kLinear, std::move(segments), tasks);
}

}  // namespace nnlap
