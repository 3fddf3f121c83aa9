#pragma once

#include "core/cutting/cut_graph.h"
#include "host/planner/field.h"

namespace nnlap {

// Where a single backend's time goes by its engine's own profiler, in nanoseconds by unit, from the
// cache where possible. Nothing if the engine tells too little, or if the budget does not hold the
// profile and then the time `afterwards`.
std::optional<std::vector<double>> profile_units(Field& field, std::size_t single,
                                                 const CutGraph& graph, Nanoseconds afterwards);

// A profile's times by unit. A kernel that stands for no operator does the work of those that have
// no kernel and lie between its neighbours in the run; with none such, it is its neighbours'.
// Nothing if most of the time is in such kernels, or much of the matrix work in none.
std::optional<std::vector<double>> times_by_unit(const Profile& profile, const CutGraph& graph);

}  // namespace nnlap
