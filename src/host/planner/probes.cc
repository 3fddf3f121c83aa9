#include "host/planner/probes.h"

namespace nnlap {

bool Probes::runs(std::size_t target, std::size_t task) const {
  return !targets_[target].refuses[pieces_->units_of({&task, 1}).front()];
}

Placement Probes::in_runs(std::size_t target, std::size_t length, std::size_t first) const {
  return place(Executor::kLinear,
               [&](std::size_t task) { return Turn{target, (task + length - first) / length}; });
}

Placement Probes::alternating(std::size_t one, std::size_t other, Executor executor) const {
  constexpr std::size_t kMostTurns = 8;
  const std::size_t length = 1 + (pieces_->size() / kMostTurns);
  return place(executor, [&](std::size_t task) {
    const std::size_t number = task / length;
    return Turn{number % 2 == 0 ? one : other, number,
                executor == Executor::kParallel ? number % 2 : 0};
  });
}

Placement Probes::place(Executor executor,
                        const std::function<Turn(std::size_t task)>& turn_of) const {
  std::vector<PlacedSegment> segments;
  std::vector<std::vector<std::size_t>> tasks;
  std::optional<Turn> previous;
  for (std::size_t task = 0; task < pieces_->size(); ++task) {
    Turn turn = turn_of(task);
    for (std::size_t other = 0; !runs(turn.target, task); ++other) turn.target = other;
    if (std::exchange(previous, turn) != turn) {
      segments.push_back({.backend = targets_[turn.target].backend, .lane = turn.lane});
      tasks.emplace_back();
    }
    tasks.back().push_back(task);
  }
  return pieces_->place(executor, std::move(segments), tasks);
}

}  // namespace nnlap
