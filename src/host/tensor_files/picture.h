#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/limits.h"
#include "host/tensor_files/file_content.h"

namespace nnlap {

// Rows of pixels from the top, each pixel a byte for each of 1, 3 or 4 channels.
struct Picture {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<std::uint8_t> pixels;

  std::size_t offset(std::int64_t y, std::int64_t x) const { return ((y * width) + x) * channels; }
};

// An image file, upright as a viewer shows it; of an animation, the first frame.
// Other kinds are refused by name. `claimed` names the kind if the bytes do not.
Picture decode_picture(std::span<const std::byte> bytes, int channels, FileContent claimed = {},
                       limits::Limit pixels = limits::kPixels);

}  // namespace nnlap
