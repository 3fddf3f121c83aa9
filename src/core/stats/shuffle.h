#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace nnlap {

// The numbers below `count`, in an order that depends on the seed alone. That of std::shuffle
// depends on the C++ library too, and so would differ between a phone and its host.
std::vector<std::uint32_t> shuffled_indices(std::size_t count, std::uint64_t seed);

}  // namespace nnlap
