#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/tensor/tensor_spec.h"

namespace nnlap {

// For each of our ports, its position among an engine's. Names decide if they pair the two lists
// off; otherwise the orders are taken to be the same, as engines rename ports more readily than
// they reorder them.
std::vector<std::size_t> match_ports(std::span<const TensorSpec> ours,
                                     std::span<const std::string> theirs);

}  // namespace nnlap
