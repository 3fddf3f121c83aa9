#pragma once

#include <algorithm>
#include <limits>

#include "core/tensor/closeness.h"
#include "host/verify/evidence.h"

// Plain facts about real-valued evidence, which need no limit to state.
namespace nnlap::verify {

struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
};

// Of the reference's finite elements.
struct Spread {
  Range range;
  std::size_t samples_with_nan = 0;

  // Where outsize elements begin: those, such as a mask's -1e9, that stand far above all others.
  double outsize = std::numeric_limits<double>::infinity();
};

Spread spread_of(const Coding& coding, const Tensors& tensors);

// A narrow float turns a mask's value into its own lowest, or into minus infinity.
inline bool are_both_masked(double actual, double reference) {
  constexpr double kLowestHalf = -65504;
  return actual <= kLowestHalf && reference <= kLowestHalf;
}

// Outsize elements that match are left out, so that they do not shrink the relative figures.
Closeness closeness_of(const Evidence& evidence, std::size_t sample, double outsize, bool coarse);

// Calls `body(first, count)` over stretches of elements that fit a cache.
template <typename Body>
void for_each_stretch(std::int64_t total, const Body& body) {
  constexpr std::int64_t kLength = 1024;
  for (std::int64_t first = 0; first < total; first += kLength)
    body(first, std::min(kLength, total - first));
}

}  // namespace nnlap::verify
