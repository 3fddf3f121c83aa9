#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace nnlap {

constexpr std::size_t round_up(std::size_t size, std::size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

// `to` must be large enough. With GCC 12, std::ranges::copy would move one byte at a time.
inline void copy_bytes(std::span<const std::byte> from, std::span<std::byte> to) {
  std::copy_n(from.data(), from.size(), to.data());
}

}  // namespace nnlap
