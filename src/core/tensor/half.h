#pragma once

#include <cstdint>

namespace nnlap {

// A 16-bit floating-point number, for storage only. Conversion rounds to nearest, ties to even.
template <int FractionBits>
struct NarrowFloat {
  NarrowFloat() = default;
  explicit NarrowFloat(double value);
  explicit operator double() const;

  std::uint16_t bits = 0;
};

using Float16 = NarrowFloat<10>;
using BFloat16 = NarrowFloat<7>;

extern template struct NarrowFloat<10>;
extern template struct NarrowFloat<7>;

}  // namespace nnlap
