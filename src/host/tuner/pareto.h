#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace nnlap {

// Less of each is better.
struct Tradeoff {
  double time = 0;
  double loss = 0;
  double bytes = 0;

  bool operator==(const Tradeoff&) const = default;

  bool dominates(const Tradeoff& other) const {
    return time <= other.time && loss <= other.loss && bytes <= other.bytes && *this != other;
  }
};

inline bool is_on_pareto_front(const Tradeoff& point, std::span<const Tradeoff> all) {
  return std::ranges::none_of(all, [&](const Tradeoff& other) { return other.dominates(point); });
}

}  // namespace nnlap
