#pragma once

#include "core/cutting/cut_graph.h"
#include "host/workload/setup.h"

namespace nnlap {

// What can be found out about cutting a model only by running parts of it.

// Why the setup's model cannot be cut at all, if it cannot.
std::optional<Error> why_uncuttable(const Setup& setup);

// With what the file does not tell of its inner tensors learned from a run. If no backend can make
// that run, what lies between such tensors stays whole.
CutGraph learn_cut_graph(const Setup& setup);

// How it counts that an accelerator leaves an operator to the CPU.
enum class Fallback : bool { kRuns, kRefuses };

// Runs some units alone, once, and returns the time of that run. Throws if they do not run.
Nanoseconds try_units(const Setup& setup, const CutGraph& graph, std::span<const std::size_t> units,
                      const BackendSpec& backend, Fallback fallback);

struct Refusal {
  std::size_t unit = 0;
  Error error;
};

// Those of `units` that the backend cannot run even alone, found by halving. It stops at `most`.
std::vector<Refusal> find_refusals(const Setup& setup, const CutGraph& graph,
                                   std::span<const std::size_t> units, const BackendSpec& backend,
                                   std::size_t most, Fallback fallback = Fallback::kRuns);

// "openvino:cpu cannot run operator 7 (...)", and the engine's own words.
Error name_refusal(const CutGraph& graph, const BackendSpec& backend, const Refusal& refusal);

// A placement's failure with the operator behind it named, if running parts of the model finds one.
std::optional<Error> blame_placed_operator(const Setup& setup, const Placement& placement);

}  // namespace nnlap
