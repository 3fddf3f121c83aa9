#pragma once

#include "host/planner/field.h"
#include "host/planner/target.h"
#include "host/workload/placing/pieces.h"

namespace nnlap {

// For a model that no single backend runs: a split among those that run parts of it. Nothing if no
// backend is left for that. Throws, naming the operator, if none of them can run some operator.
std::optional<Placement> cover_with_parts(Field& field, const Pieces& units);

// The backends that may have a part in a split, with the time of each unit on each, as far as the
// budget goes. One member of each family is profiled, or else timed in segments. `units` has a
// task for each unit, and the field must have a leader. The leader comes first, if it is a single.
std::vector<Target> find_targets(Field& field, const Pieces& units);

// As find_targets() does, for one single that has been timed, even if its outputs are wrong.
std::optional<Target> make_target(Field& field, const Pieces& units, std::size_t single);

}  // namespace nnlap
