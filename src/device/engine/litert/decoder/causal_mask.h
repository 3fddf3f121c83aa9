#pragma once

#include <cstdint>
#include <span>

#include "core/tensor/element_type.h"

namespace nnlap::litert {

// A mask whose rows are for consecutive tokens, each of which sees the cache up to its own place.
// Of floats, it is added to attention's scores; of truth values, it tells which count.
class CausalMask {
 public:
  // `memory` has whole rows of `width`, and must outlive this. With `in_half`, the engine may
  // round floats to 16 bits.
  CausalMask(ElementType type, std::span<std::byte> memory, std::int64_t width, bool in_half);

  // The first row is then for the token at `position`. Writes only what changes.
  void move_to(std::int64_t position);

 private:
  void fill(std::int64_t first, std::int64_t count, bool is_seen);

  ElementType type_;
  std::span<std::byte> memory_;
  std::int64_t width_;
  std::int64_t rows_;
  double hidden_;
  std::int64_t position_ = 0;
};

}  // namespace nnlap::litert
