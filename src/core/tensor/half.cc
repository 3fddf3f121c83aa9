#include "core/tensor/half.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace nnlap {
namespace {

constexpr int kSignBit = 0x8000;

template <int FractionBits>
struct Layout {
  static constexpr int kHiddenBit = 1 << FractionBits;
  static constexpr int kInfinity = kSignBit - kHiddenBit;
  static constexpr int kLeastExponent = 2 - (1 << (14 - FractionBits));
};

}  // namespace

template <int FractionBits>
NarrowFloat<FractionBits>::NarrowFloat(double value) {
  using L = Layout<FractionBits>;
  int magnitude = L::kInfinity;
  if (std::isnan(value)) {
    magnitude += L::kHiddenBit / 2;
  } else if (std::isfinite(value)) {
    const int exponent = std::max(std::ilogb(value), L::kLeastExponent);
    const double significand = std::nearbyint(std::ldexp(std::abs(value), FractionBits - exponent));
    // A significand that rounded up to the next power of two carries into the exponent.
    magnitude = std::min(L::kInfinity, ((exponent - L::kLeastExponent) * L::kHiddenBit) +
                                           static_cast<int>(significand));
  }
  bits = static_cast<std::uint16_t>((std::signbit(value) ? kSignBit : 0) | magnitude);
}

template <int FractionBits>
NarrowFloat<FractionBits>::operator double() const {
  using L = Layout<FractionBits>;
  const int magnitude = bits & (kSignBit - 1);
  if (magnitude > L::kInfinity) return std::numeric_limits<double>::quiet_NaN();
  double value = std::numeric_limits<double>::infinity();
  if (magnitude < L::kInfinity) {
    const int steps_up = std::max((magnitude / L::kHiddenBit) - 1, 0);
    value = std::ldexp(magnitude - (steps_up * L::kHiddenBit),
                       L::kLeastExponent + steps_up - FractionBits);
  }
  return (bits & kSignBit) != 0 ? -value : value;
}

template struct NarrowFloat<10>;
template struct NarrowFloat<7>;

}  // namespace nnlap
