#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/tensor/elements.h"

namespace nnlap {

// Makes floats of 16-bit ones by a table. Converting each of a large vocabulary's scores would take
// a hundredth of a small model's step.
class Widener {
 public:
  template <typename Narrow>
  static Widener of() {
    Widener widener;
    Narrow narrow;
    for (float& wide : widener.floats_by_bits_) {
      wide = static_cast<float>(static_cast<double>(narrow));
      ++narrow.bits;
    }
    return widener;
  }

  // Valid until the next call.
  std::span<const float> widen(std::span<const std::byte> narrow) {
    widened_.resize(narrow.size() / sizeof(std::uint16_t));
    for (std::int64_t i = 0; i < std::ssize(widened_); ++i)
      widened_[i] = floats_by_bits_[load_element<std::uint16_t>(narrow, i)];
    return widened_;
  }

 private:
  Widener() : floats_by_bits_(std::size_t{1} << 16U) {}

  std::vector<float> floats_by_bits_;
  std::vector<float> widened_;
};

}  // namespace nnlap
