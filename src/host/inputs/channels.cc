#include "host/inputs/channels.h"

#include <algorithm>

namespace nnlap {
namespace {

constexpr std::size_t kLeastRankWithChannels = 3;
constexpr std::size_t kMostRankWithChannels = 5;

bool has_channels(const Shape& shape) {
  return shape.size() >= kLeastRankWithChannels && shape.size() <= kMostRankWithChannels;
}

Shape moved_shape(Shape shape, ChannelMove move) {
  if (move == ChannelMove::kToLast) std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  if (move == ChannelMove::kToFirst) std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
  return shape;
}

}  // namespace

std::optional<ChannelMove> find_channel_move(const Shape& from, const Shape& to,
                                             ChannelMove likely) {
  const auto agree = [](std::int64_t a, std::int64_t b) {
    return a == b || a == kFreeDimension || b == kFreeDimension;
  };
  for (const ChannelMove move :
       {likely, ChannelMove::kNone, ChannelMove::kToLast, ChannelMove::kToFirst}) {
    if (move != ChannelMove::kNone && !has_channels(from)) continue;
    if (std::ranges::equal(moved_shape(from, move), to, agree)) return move;
  }
  return std::nullopt;
}

HeldTensor move_channels(const HeldTensor& tensor, ChannelMove move) {
  if (move == ChannelMove::kNone) return tensor;
  Tensor moved(tensor->type, moved_shape(tensor->shape, move));
  if (tensor->bytes.empty()) return HeldTensor(std::move(moved));

  // Either move transposes one matrix for each entry of the batch.
  const std::int64_t area = tensor->count() / tensor->shape.front();
  const std::int64_t columns =
      move == ChannelMove::kToFirst ? tensor->shape.back() : area / tensor->shape[1];
  const std::size_t size = size_of(tensor->type);
  auto out = moved.bytes().begin();
  for (std::int64_t start = 0; start < tensor->count(); start += area) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t i = start + column; i < start + area; i += columns)
        out = std::ranges::copy(tensor->bytes.subspan(i * size, size), out).out;
    }
  }
  return HeldTensor(std::move(moved));
}

}  // namespace nnlap
