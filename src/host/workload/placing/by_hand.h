#pragma once

#include "core/cutting/cut_graph.h"
#include "host/request/request.h"

namespace nnlap {

// Gives each operator the backend of the last rule that names it, or else `rest`, and forms the
// segments that suit the executor. Every backend must be complete.
Placement place_by_hand(const CutGraph& graph, std::span<const PlaceRule> rules,
                        const BackendSpec& rest, Executor executor, Notices& notices);

void give_each_backend_a_lane(Placement& placement);

}  // namespace nnlap
