#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace nnlap {

// An order of operators in which each follows those that it needs. One that is already such an
// order is kept. Refuses a cycle.
std::vector<std::size_t> sort_by_needs(std::span<const std::vector<std::size_t>> needs);

}  // namespace nnlap
