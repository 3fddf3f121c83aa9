#include "host/tensor_files/image.h"

#include <fmt/ranges.h>
#include <stb/stb_image_resize.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/base/mapped_file.h"
#include "core/tensor/convert.h"
#include "core/tensor/elements.h"
#include "host/tensor_files/picture.h"

namespace nnlap {
namespace {

constexpr double kBrightest = 255;

// Where a port keeps each of a picture's dimensions. A leading one is the batch.
struct Axes {
  std::size_t height;
  std::size_t width;
  std::size_t channels;
};

Axes find_axes(const TensorSpec& port, std::optional<ImageLayout> layout) {
  const Shape shape = port.shape.value_or(Shape());
  if (shape.size() != 3 && shape.size() != 4) {
    throw usage_error("an image has 3 or 4 dimensions, but it needs {}", port.shape_text());
  }
  const std::size_t first = shape.size() - 3;
  const auto could_be_channels = [](std::int64_t size) {
    return size == 1 || size == 3 || size == 4;
  };
  if (!layout) {
    if (could_be_channels(shape[first]) == could_be_channels(shape.back())) {
      throw usage_error("shape {} does not tell where the channels are", port.shape_text())
          .with_hint("give --image-layout nhwc or nchw");
    }
    layout =
        could_be_channels(shape.back()) ? ImageLayout::kChannelsLast : ImageLayout::kChannelsFirst;
  }
  const Axes axes = layout == ImageLayout::kChannelsLast ? Axes{first, first + 1, first + 2}
                                                         : Axes{first + 1, first + 2, first};
  if (shape[axes.channels] != kFreeDimension && !could_be_channels(shape[axes.channels])) {
    throw usage_error("in that layout it needs {} channels, but an image has 1, 3 or 4",
                      shape[axes.channels]);
  }
  return axes;
}

Picture resized(Picture picture, int width, int height) {
  if (picture.width == width && picture.height == height) return picture;
  Picture result{width, height, picture.channels};
  result.pixels.resize(result.offset(height, 0));
  if (stbir_resize_uint8_generic(picture.pixels.data(), picture.width, picture.height, 0,
                                 result.pixels.data(), width, height, 0, picture.channels,
                                 STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
                                 STBIR_FILTER_TRIANGLE, STBIR_COLORSPACE_LINEAR, nullptr) == 0) {
    throw usage_error("cannot resize the image to {}x{}", width, height);
  }
  return result;
}

double for_channel(const std::vector<double>& values, int channel, double otherwise) {
  return values.empty() ? otherwise : values[values.size() == 1 ? 0 : channel];
}

Exact value_of_pixel(int pixel, int channel, const TensorSpec& port, const ImageOptions& options) {
  if (options.mean.empty() && options.scale.empty()) {
    if (is_float(port.type)) return pixel / kBrightest;
    return port.type == ElementType::kI8 ? pixel + std::numeric_limits<std::int8_t>::min() : pixel;
  }
  const double real =
      (pixel - for_channel(options.mean, channel, 0)) * for_channel(options.scale, channel, 1);
  if (is_float(port.type)) return real;
  const Quantization quantization = port.quantization.value_or(Quantization());
  const double stored =
      std::round(real / quantization.scale) + static_cast<double>(quantization.zero_point);
  const double span = std::ldexp(1, static_cast<int>(8 * size_of(port.type)));
  const double least = kind_of(port.type) == ElementKind::kSigned ? -span / 2 : 0;
  return std::clamp(stored, least, least + span - 1);
}

// The element for each of a channel's 256 levels, so that none is worked out for every pixel.
Tensor levels_of(const Picture& picture, int channel, int source, const TensorSpec& port,
                 const ImageOptions& options) {
  constexpr int kLevels = 256;
  Tensor levels(port.type, {kLevels});
  for (int level = 0; level < kLevels; ++level) {
    if (store_number(levels, level, value_of_pixel(level, channel, port, options))) continue;
    for (std::size_t i = source; i < picture.pixels.size(); i += picture.channels) {
      if (picture.pixels[i] != level) continue;
      throw usage_error("with that mean and scale, pixel {} is not a value of {}", level,
                        name_of(port.type));
    }
  }
  return levels;
}

Tensor to_tensor(const Picture& picture, const Shape& shape, const Axes& axes,
                 const TensorSpec& port, const ImageOptions& options) {
  Tensor tensor(port.type, shape);
  const std::span<std::byte> bytes = tensor.bytes();
  if (bytes.empty()) return tensor;
  const bool channels_last = axes.channels > axes.width;
  const std::int64_t area = std::int64_t{picture.width} * picture.height;
  const std::int64_t step = channels_last ? picture.channels : 1;
  for (int channel = 0; channel < picture.channels; ++channel) {
    const bool swapped = options.blue_first && picture.channels >= 3 && channel < 3;
    const int source = swapped ? 2 - channel : channel;
    const Tensor levels = levels_of(picture, channel, source, port, options);
    const std::int64_t start = channels_last ? channel : channel * area;
    visit_element_type(port.type, [&]<typename Element>(Element) {
      for (std::int64_t place = 0; place < area; ++place) {
        const int pixel = picture.pixels[(place * picture.channels) + source];
        store_element(bytes, start + (place * step), load_element<Element>(levels.bytes(), pixel));
      }
    });
  }
  const std::size_t one_image = picture.pixels.size() * size_of(port.type);
  for (std::size_t copy = one_image; copy < bytes.size(); copy += one_image)
    std::ranges::copy(bytes.first(one_image), bytes.subspan(copy).begin());
  return tensor;
}

}  // namespace

Tensor read_image(const std::filesystem::path& path, const TensorSpec& port,
                  const ImageOptions& options, Notices& notices) {
  if (!is_float(port.type) && !is_integer(port.type)) {
    throw usage_error("an image needs a numeric type, not {}", name_of(port.type));
  }
  const Axes axes = find_axes(port, options.layout);
  Shape shape = port.shape.value_or(Shape());
  const auto settle = [&](std::size_t axis, int otherwise) {
    if (shape[axis] == kFreeDimension) shape[axis] = otherwise;
    return static_cast<int>(std::min<std::int64_t>(shape[axis], std::numeric_limits<int>::max()));
  };
  const int channels = settle(axes.channels, 3);
  for (const auto* list : {&options.mean, &options.scale}) {
    if (list->size() > 1 && std::ssize(*list) != channels) {
      throw usage_error("the mean or scale has {} numbers, but it needs 1 or {}", list->size(),
                        channels);
    }
  }
  Picture picture = decode_picture(MappedFile(path).bytes(), channels, image_named(path));
  const int width = settle(axes.width, picture.width);
  const int height = settle(axes.height, picture.height);
  settle(0, 1);
  if (options.mean.empty() && options.scale.empty() && is_float(port.type)) {
    notices.note("pixels were scaled from 0 to 1; --image-mean and --image-scale change that");
  }
  return to_tensor(resized(std::move(picture), width, height), shape, axes, port, options);
}

}  // namespace nnlap
