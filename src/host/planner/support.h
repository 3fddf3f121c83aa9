#pragma once

#include "core/cutting/cut_graph.h"
#include "host/planner/cost_meter.h"

namespace nnlap {

// A backend that may be given part of a model.
struct Target {
  BackendSpec backend;
  bool runs_whole = true;
  bool accelerator = false;
  std::vector<bool> refuses;  // By unit.
};

// Finds the operators that each target refuses, by running parts of the model on targets that
// cannot run the whole, and drops the targets that are of no use. Throws, naming the operator, if
// no target can run some operator.
void find_support(const Setup& setup, const CutGraph& graph, std::vector<Target>& targets,
                  CostCache& cache, BackendKeys& keys, Budget& budget);

// By unit, a number that two share only if the same targets run them.
std::vector<std::size_t> kinds_of_units(std::span<const Target> targets);

}  // namespace nnlap
