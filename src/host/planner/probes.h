#pragma once

#include <functional>
#include <span>

#include "host/planner/target.h"
#include "host/workload/placing/pieces.h"

namespace nnlap {

// Where a probe would have a task. Successive tasks with the same of both share a segment.
struct ProbeTurn {
  std::size_t target = 0;
  std::size_t number = 0;

  bool operator==(const ProbeTurn&) const = default;
};

// A linear placement that is run to learn what its segments cost. What a target refuses goes to the
// first that does not, and there must be one.
Placement make_probe(const Pieces& pieces, std::span<const Target> targets,
                     const std::function<ProbeTurn(std::size_t task)>& turn_of);

}  // namespace nnlap
