#pragma once

#include <cstdint>
#include <optional>

#include "core/tensor/shared_tensor.h"

// Formats disagree on where a tensor's channels stand: last, as in NHWC, or straight after the
// batch, as in NCHW. Sound and video differ in the same way, with one axis fewer or more.
namespace nnlap {

enum class ChannelMove : std::uint8_t { kNone, kToLast, kToFirst };

// The move after which a tensor of shape `from` has shape `to`, if there is one. Either shape may
// have free dimensions. Where several moves would do, as for 1x8x8x8, `likely` is taken first.
std::optional<ChannelMove> find_channel_move(const Shape& from, const Shape& to,
                                             ChannelMove likely = ChannelMove::kNone);

// Not for strings, unless the move is kNone.
HeldTensor move_channels(const HeldTensor& tensor, ChannelMove move);

}  // namespace nnlap
