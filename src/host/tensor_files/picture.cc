#include "host/tensor_files/picture.h"

#include <libexif/exif-data.h>
#include <stb/stb_image.h>
#include <webp/demux.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "core/base/error.h"
#include "core/base/handle.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

// What comes before the tags in a JPEG. libexif needs it, and PNG and WebP may leave it out.
constexpr std::string_view kExifHeader{"Exif\0\0", 6};

const std::uint8_t* octets_of(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

// Cameras store the pixels as the sensor saw them, and a tag from 1 to 8 for how it was held.
// `exif` is a whole JPEG, or starts with kExifHeader.
int read_orientation(std::string_view exif) {
  const Handle<ExifData> tags(exif_data_new_from_data(octets_of(exif), exif.size()),
                              exif_data_unref);
  const ExifEntry* const entry =
      tags ? exif_content_get_entry(tags.get()->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < sizeof(ExifShort)) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(tags.get()));
}

int orientation_in_chunk(std::string_view chunk) {
  return read_orientation(
      std::string(chunk.starts_with(kExifHeader) ? "" : kExifHeader).append(chunk));
}

// After a PNG's signature, each chunk is a big-endian length, a type, the data and a checksum.
// The lengths are checked here, since stb would allocate whatever they state.
std::string_view exif_chunk_of_png(std::string_view png) {
  constexpr std::size_t kFraming = 12;
  std::string_view exif;
  for (std::size_t at = 8; at + 8 <= png.size() && png.substr(at + 4, 4) != "IEND";) {
    const std::size_t length = exif_get_long(octets_of(png.substr(at)), EXIF_BYTE_ORDER_MOTOROLA);
    if (kFraming + length > png.size() - at) throw usage_error("it is damaged or cut short");
    if (png.substr(at + 4, 4) == "eXIf") exif = png.substr(at + 8, length);
    at += kFraming + length;
  }
  return exif;
}

Picture turned_upright(Picture stored, int orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  const bool transposed = orientation >= 5;
  const bool mirrored = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool flipped = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Picture upright = stored;
  if (transposed) std::swap(upright.width, upright.height);
  for (int y = 0; y < stored.height; ++y) {
    for (int x = 0; x < stored.width; ++x) {
      const int row = flipped ? stored.height - 1 - y : y;
      const int column = mirrored ? stored.width - 1 - x : x;
      std::copy_n(
          &stored.pixels[stored.offset(y, x)], stored.channels,
          &upright.pixels[transposed ? upright.offset(column, row) : upright.offset(row, column)]);
    }
  }
  return upright;
}

// As its header states, before anything is decoded; 0 if that is damaged.
std::int64_t count_pixels(std::string_view file, Container container) {
  int width = 0;
  int height = 0;
  if (container == Container::kWebp) {
    WebPGetInfo(octets_of(file), file.size(), &width, &height);
  } else {
    stbi_info_from_memory(octets_of(file), static_cast<int>(file.size()), &width, &height, nullptr);
  }
  return std::abs(std::int64_t{width} * height);  // A BMP's height may be negative.
}

// stb would fill in the rest of these two kinds with black.
bool is_cut_short(std::string_view file) {
  if (file.starts_with("GIF")) return file[file.find_last_not_of('\0')] != ';';
  return file.starts_with("BM") && file.size() >= 6 &&
         exif_get_long(octets_of(file.substr(2)), EXIF_BYTE_ORDER_INTEL) > file.size();
}

Picture decode_with_stb(std::string_view file, int channels) {
  const int size = static_cast<int>(file.size());
  Picture picture{.channels = channels};
  if (is_cut_short(file)) throw usage_error("it is cut short");
  int orientation = 1;
  if (file.starts_with("\x89PNG")) orientation = orientation_in_chunk(exif_chunk_of_png(file));
  if (file.starts_with("\xff\xd8")) orientation = read_orientation(file);
  const Handle<void> decoded(stbi_load_from_memory(octets_of(file), size, &picture.width,
                                                   &picture.height, nullptr, channels),
                             stbi_image_free);
  if (!decoded) {
    const char* const reason = stbi_failure_reason();
    throw usage_error("{}", reason != nullptr ? reason : "it is damaged");
  }
  if (picture.width == 0 || picture.height == 0) throw usage_error("it has no pixels");
  const auto* const pixels = static_cast<const std::uint8_t*>(decoded.get());
  picture.pixels.assign(pixels, pixels + picture.offset(picture.height, 0));
  return turned_upright(std::move(picture), orientation);
}

// stb's weights, so that grey does not depend on the kind of file.
int grey_of(const std::uint8_t* rgb) {
  return ((77 * rgb[0]) + (150 * rgb[1]) + (29 * rgb[2])) / 256;
}

Picture from_rgba(const std::uint8_t* rgba, int width, int height, int channels) {
  Picture picture{width, height, channels};
  picture.pixels.resize(picture.offset(height, 0));
  for (std::size_t at = 0; at < picture.pixels.size(); at += channels, rgba += 4) {
    std::copy_n(rgba, channels, &picture.pixels[at]);
    if (channels == 1) picture.pixels[at] = grey_of(rgba);
  }
  return picture;
}

// Takes the next number off a PNM's header, with any comments before it and the space after it.
int take_pnm_number(std::string_view& rest) {
  while (rest.find_first_of(kWhitespace) == 0 || rest.starts_with('#')) {
    rest.remove_prefix(rest.starts_with('#') ? std::min(rest.find_first_of("\r\n"), rest.size())
                                             : 1);
  }
  int number = 0;
  const char* const end = std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr;
  rest.remove_prefix(end - rest.data());
  if (number <= 0 || rest.find_first_of(kWhitespace) != 0)
    throw usage_error("it is damaged or cut short");
  rest.remove_prefix(1);
  return number;
}

// stb would ignore the value of white, swap the bytes of 16-bit values, and accept a short file.
Picture decode_pnm(std::string_view file, int channels) {
  const int colours = file.starts_with("P6") ? 3 : 1;
  file.remove_prefix(2);
  const int width = take_pnm_number(file);
  const int height = take_pnm_number(file);
  const std::int64_t white = take_pnm_number(file);
  const int depth = white > 255 ? 2 : 1;
  if (std::ssize(file) / depth / colours / width < height) throw usage_error("it is cut short");
  Picture picture{width, height, channels};
  picture.pixels.resize(picture.offset(height, 0));
  const std::uint8_t* stored = octets_of(file);
  for (std::size_t at = 0; at < picture.pixels.size(); at += channels) {
    std::array<std::uint8_t, 4> rgba{0, 0, 0, 255};
    for (int colour = 0; colour < colours; ++colour, stored += depth) {
      const std::int64_t value = depth == 1 ? stored[0] : (stored[0] * 256) + stored[1];
      rgba[colour] = ((std::min(value, white) * 255) + (white / 2)) / white;
    }
    if (colours == 1) rgba[1] = rgba[2] = rgba[0];
    if (channels == 1) rgba[0] = grey_of(rgba.data());
    std::copy_n(rgba.begin(), channels, &picture.pixels[at]);
  }
  return picture;
}

// The decoder of animations takes a still image as one frame.
Picture decode_webp(std::string_view file, int channels) {
  const WebPData data{octets_of(file), file.size()};
  const Handle<WebPAnimDecoder> decoder(WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo canvas{};
  std::uint8_t* rgba = nullptr;
  int timestamp = 0;
  if (!decoder || WebPAnimDecoderGetInfo(decoder.get(), &canvas) == 0 ||
      WebPAnimDecoderGetNext(decoder.get(), &rgba, &timestamp) == 0)
    throw usage_error("it is damaged or cut short");

  int orientation = 1;
  WebPChunkIterator exif{};
  if (WebPDemuxGetChunk(WebPAnimDecoderGetDemuxer(decoder.get()), "EXIF", 1, &exif) != 0) {
    orientation =
        orientation_in_chunk({reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size});
    WebPDemuxReleaseChunkIterator(&exif);
  }
  return turned_upright(from_rgba(rgba, static_cast<int>(canvas.canvas_width),
                                  static_cast<int>(canvas.canvas_height), channels),
                        orientation);
}

}  // namespace

Picture decode_picture(std::span<const std::byte> bytes, int channels, FileContent claimed,
                       limits::Limit pixels) {
  limits::kDataBytes.require(bytes.size());
  const FileContent content = content_of(bytes);
  const FileContent kind = content.container == Container::kNone ? claimed : content;
  if (kind.container == Container::kOtherImage)
    throw usage_error("this is {}, which nnlap does not read", kind.name)
        .with_hint("convert it to PNG");
  if (!kind.is_image()) {
    throw usage_error("this is not an image{}{}", kind.name.empty() ? "" : ", but ", kind.name);
  }
  pixels.require(count_pixels(as_text(bytes), kind.container));
  return in_context(fmt::format("cannot decode it as {}", kind.name), [&] {
    if (kind.container == Container::kPnm) return decode_pnm(as_text(bytes), channels);
    return kind.container == Container::kWebp ? decode_webp(as_text(bytes), channels)
                                              : decode_with_stb(as_text(bytes), channels);
  });
}

}  // namespace nnlap
