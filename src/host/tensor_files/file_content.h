#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

// Tells what a file holds from its bytes, since names mislead and a raw file has no mark of its
// own.
namespace nnlap {

enum class Container : std::uint8_t {
  kNone,      // Nothing marks it: it is raw or text.
  kStbImage,  // PNG, JPEG, BMP, GIF, PGM or PPM.
  kWebp,
  kPnm,         // P5 or P6.
  kOtherImage,  // One that nnlap does not decode.
  kNpy,
  kHdf5,
  kOther,  // Holds no tensor that nnlap reads.
};

struct FileContent {
  Container container = Container::kNone;
  std::string_view name;  // "a TIFF image".

  bool is_image() const {
    return container == Container::kStbImage || container == Container::kWebp ||
           container == Container::kPnm || container == Container::kOtherImage;
  }
};

// By a signature that is too long for raw elements to match by chance.
FileContent content_of(std::span<const std::byte> bytes);

// The kind of image that a file's extension claims, if any.
FileContent image_named(const std::filesystem::path& path);

// Whether these are more likely characters than elements of `element_size` bytes. Elements can be
// printable too, so that alone does not decide. Any text is valid as single bytes, so in a file
// that is `named_raw` those count as text only if they spell a tensor.
bool looks_like_text(std::span<const std::byte> bytes, std::size_t element_size, bool named_raw);

// UTF-8, or UTF-16 with its byte-order mark, as UTF-8 without one.
std::string decode_text(std::span<const std::byte> bytes);

}  // namespace nnlap
