#include "device/engine/litert/decoder/causal_mask.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/tensor/elements.h"

namespace nnlap::litert {
namespace {

// As LiteRT-LM has them: finite, with room for a score to be added.
constexpr double kHiddenInHalf = -45824;
constexpr double kHiddenInSingle = -0.7 * std::numeric_limits<float>::max();

}  // namespace

CausalMask::CausalMask(ElementType type, std::span<std::byte> memory, std::int64_t width,
                       bool in_half)
    : type_(type),
      memory_(memory),
      width_(width),
      rows_(static_cast<std::int64_t>(memory.size() / size_of(type)) / width),
      hidden_(in_half || type == ElementType::kF16 ? kHiddenInHalf : kHiddenInSingle) {
  fill(0, rows_ * width_, false);
  for (std::int64_t row = 0; row < rows_; ++row) fill(row * width_, row + 1, true);
}

void CausalMask::move_to(std::int64_t position) {
  const std::int64_t first_changed = std::min(position, position_) + 1;
  for (std::int64_t row = 0; row < rows_; ++row)
    fill((row * width_) + row + first_changed, std::abs(position - position_),
         position > position_);
  position_ = position;
}

void CausalMask::fill(std::int64_t first, std::int64_t count, bool is_seen) {
  const auto repeat = [&](auto value) {
    for (std::int64_t i = first; i < first + count; ++i) store_element(memory_, i, value);
  };
  const double added = is_seen ? 0 : hidden_;
  if (type_ == ElementType::kBool) {
    repeat(is_seen);
  } else if (type_ == ElementType::kF16) {
    repeat(Float16(added));
  } else {
    repeat(static_cast<float>(added));
  }
}

}  // namespace nnlap::litert
