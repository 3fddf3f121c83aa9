#pragma once

#include "host/planner/field.h"

namespace nnlap {

// Times the single backends, the most promising first, and their lower precisions if the request
// allows those; then has the field find its leader. It leaves out what cannot win and what the
// budget does not hold, but goes on until one is right. Call it again if the leader fails.
std::optional<std::size_t> screen_singles(Field& field);

}  // namespace nnlap
