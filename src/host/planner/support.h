#pragma once

#include "core/cutting/cut_graph.h"
#include "host/planner/field.h"

namespace nnlap {

// Which units a backend refuses, found by running ever smaller parts of the model on it. Under
// `most_time` it looks only for long stretches that run, and counts all else
// as refused. An accelerator refuses what it would leave to the CPU.
std::vector<bool> find_refused(Field& field, const CutGraph& graph, BackendSpec backend,
                               bool accelerator, std::optional<Nanoseconds> most_time);

}  // namespace nnlap
