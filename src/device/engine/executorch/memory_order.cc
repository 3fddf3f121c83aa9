#include "device/engine/executorch/memory_order.h"

#include <algorithm>
#include <cstring>

namespace nnlap::executorch {
namespace {

// Calls `visit` for each element, with its offset in bytes when row-major and when in `order`.
template <typename Visitor>
void pair_offsets(const TensorView& tensor, std::span<const std::uint8_t> order,
                  const Visitor& visit) {
  const Shape& shape = tensor.shape;
  const auto size = static_cast<std::int64_t>(size_of(tensor.type));
  Shape strides(shape.size());
  std::int64_t total = size;
  for (std::size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = total;
    total *= shape[order[i]];
  }
  Shape index(shape.size());
  for (std::int64_t plain = 0, ordered = 0; plain < total; plain += size) {
    visit(plain, ordered);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      ordered += strides[axis];
      if (++index[axis] < shape[axis]) break;
      ordered -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
}

}  // namespace

void copy_into_order(const TensorView& row_major, std::span<const std::uint8_t> order,
                     std::span<std::byte> destination) {
  if (order.empty()) {
    std::ranges::copy(row_major.bytes, destination.begin());
    return;
  }
  const std::size_t size = size_of(row_major.type);
  pair_offsets(row_major, order, [&](std::int64_t plain, std::int64_t ordered) {
    std::memcpy(&destination[ordered], &row_major.bytes[plain], size);
  });
}

Tensor copy_out_of_order(const TensorView& ordered, std::span<const std::uint8_t> order) {
  Tensor row_major(ordered.type, ordered.shape);
  const std::size_t size = size_of(ordered.type);
  pair_offsets(ordered, order, [&](std::int64_t plain, std::int64_t place) {
    std::memcpy(&row_major.bytes()[plain], &ordered.bytes[place], size);
  });
  return row_major;
}

}  // namespace nnlap::executorch
