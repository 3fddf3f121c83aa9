#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "core/base/notices.h"
#include "core/tensor/tensor.h"
#include "core/tensor/tensor_spec.h"

namespace nnlap {

enum class ImageLayout : std::uint8_t { kChannelsLast, kChannelsFirst };

// value = (pixel - mean) * scale, where a pixel is from 0 to 255. Each list has one entry, or one
// for each of the tensor's channels.
struct ImageOptions {
  std::optional<ImageLayout> layout;  // Otherwise told from the shape.
  bool blue_first = false;
  std::vector<double> mean;
  std::vector<double> scale;
};

// An image file (picture.h), stretched to the size of `port` and repeated across its batch. Without
// a mean or scale, floats run from 0 to 1 and 8-bit integers span their range. With either, a
// quantised port gets the values quantised.
Tensor read_image(const std::filesystem::path& path, const TensorSpec& port,
                  const ImageOptions& options, Notices& notices);

}  // namespace nnlap
