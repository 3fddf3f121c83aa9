#pragma once

#include <span>
#include <vector>

#include "host/attribution/kinship.h"

namespace nnlap {

// Pairs two sequences without reordering either, for the greatest total affinity. Each pair indexes
// `left` and `right`. It gives up, with no pairs, beyond about 8000 on both sides.
std::vector<std::pair<std::size_t, std::size_t>> align(std::span<const WorkKind> left,
                                                       std::span<const WorkKind> right);

}  // namespace nnlap
