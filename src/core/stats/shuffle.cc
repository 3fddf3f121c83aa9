#include "core/stats/shuffle.h"

#include <numeric>
#include <random>
#include <utility>

namespace nnlap {

std::vector<std::uint32_t> shuffled_indices(std::size_t count, std::uint64_t seed) {
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random(seed);
  for (std::size_t left = count; left > 1; --left)
    std::swap(order[left - 1], order[random() % left]);
  return order;
}

}  // namespace nnlap
