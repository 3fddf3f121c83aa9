#pragma once

#include <span>
#include <vector>

#include "host/attribution/kinship.h"

namespace nnlap {

// Pairs two sequences without reordering either, for the greatest total affinity. Each pair indexes
// `left` and `right`. Beyond about 8000 on both sides, it looks only at pairs that lie about
// equally far through their sequences, so that its time and memory stay linear.
std::vector<std::pair<std::size_t, std::size_t>> align(std::span<const WorkKind> left,
                                                       std::span<const WorkKind> right);

}  // namespace nnlap
