#pragma once

#include "host/planner/field.h"
#include "host/planner/target.h"
#include "host/workload/placing/pieces.h"

namespace nnlap {

// For a backend in lower precision that is faster than the leader, but whose outputs on the whole
// model are too far off: gives it one end of the model, and `precise` the rest. How much it can
// have is found by halving, with a check for each try. The fastest such split that passes joins the
// field. `units` has a task for each unit.
void lower_one_end(Field& field, const Pieces& units, const Target& leader, const Target& precise,
                   const Target& lowered);

}  // namespace nnlap
