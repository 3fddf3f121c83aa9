#include "core/tensor/half.h"

#include <bit>
#include <cmath>
#include <eigen3/Eigen/Core>
#include <type_traits>

namespace nnlap {
namespace {

template <int FractionBits>
using EigenFloat = std::conditional_t<std::is_same_v<NarrowFloat<FractionBits>, Float16>,
                                      Eigen::half, Eigen::bfloat16>;

// Eigen narrows from a float. The nearest float to a double just beside a tie is the tie itself,
// which would then round the wrong way. Of the two floats around a double, the odd one is no tie.
float rounded_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value)) return nearest;
  const float inner = std::abs(nearest) < std::abs(value) ? nearest : std::nextafter(nearest, 0.0F);
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(inner) | 1U);
}

}  // namespace

template <int FractionBits>
NarrowFloat<FractionBits>::NarrowFloat(double value)
    : bits(
          Eigen::numext::bit_cast<std::uint16_t>(EigenFloat<FractionBits>(rounded_to_odd(value)))) {
}

template <int FractionBits>
NarrowFloat<FractionBits>::operator double() const {
  return static_cast<float>(Eigen::numext::bit_cast<EigenFloat<FractionBits>>(bits));
}

template struct NarrowFloat<10>;
template struct NarrowFloat<7>;

}  // namespace nnlap
