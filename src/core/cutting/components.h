#pragma once

#include <span>
#include <vector>

namespace nnlap {

// The strongly connected components that `roots` reach, each after all that it needs. The search is
// depth first, so what one node alone needs comes straight before it.
std::vector<std::vector<std::size_t>> find_components(
    std::span<const std::vector<std::size_t>> needs, std::span<const std::size_t> roots);

}  // namespace nnlap
