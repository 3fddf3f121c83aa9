#pragma once

#include "host/workload/placing/pieces.h"

namespace nnlap {

// Pieces that are few enough to measure. Light operators stay with what they follow, since engines
// fuse them; then neighbours are joined, first those that are small and could not run side by side.
// Units of two `kinds` are never joined.
Pieces coarsen(const CutGraph& graph, std::span<const std::size_t> kinds, std::size_t most);

}  // namespace nnlap
