#pragma once

#include <functional>

#include "host/planner/support.h"
#include "host/workload/placing/pieces.h"

namespace nnlap {

// Placements that are run only to learn what their segments cost.
class Probes {
 public:
  // Both must outlive this object.
  Probes(const Pieces& pieces, std::span<const Target> targets)
      : pieces_(&pieces), targets_(targets) {}

  bool runs(std::size_t target, std::size_t task) const;

  // On one target, cut before every `length`th task from `first` on. What the target refuses goes
  // to the first that does not.
  Placement in_runs(std::size_t target, std::size_t length, std::size_t first = 0) const;

  // Short runs of tasks on two targets in turn. Under `parallel`, each has a lane.
  Placement alternating(std::size_t one, std::size_t other, Executor executor) const;

 private:
  struct Turn {
    std::size_t target = 0;
    std::size_t number = 0;  // Tasks with the same one may share a segment.
    std::size_t lane = 0;

    bool operator==(const Turn&) const = default;
  };

  Placement place(Executor executor, const std::function<Turn(std::size_t task)>& turn_of) const;

  const Pieces* pieces_;
  std::span<const Target> targets_;
};

}  // namespace nnlap
