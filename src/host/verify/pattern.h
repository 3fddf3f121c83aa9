#pragma once

#include <cstdint>
#include <vector>

#include "core/tensor/shape.h"

namespace nnlap::verify {

// Values from 0 to 1 with the structure of a picture, or along one axis of a sound: overlapping
// patches of many sizes, each with a level of its own and a wave. White noise hardly stirs a
// trained network, and every draw of it gives much the same output.
//
// The last two long axes are taken for height and width, and all others for channels. The same
// arguments give the same values on every machine.
std::vector<float> draw_pattern(const Shape& shape, std::uint64_t seed);

}  // namespace nnlap::verify
