#include "host/tensor_files/file_content.h"

#include <stb/stb_image.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

using namespace std::string_view_literals;

// Enough for a JPEG's size to follow its thumbnails and colour profile.
constexpr std::size_t kInspectedBytes = 1U << 20U;

struct Marking {
  std::string_view start;  // In which '?' stands for any byte.
  FileContent content;
  bool is_short = false;  // Raw elements could match it, so the rest of the header must parse too.
};

constexpr FileContent kPng{Container::kStbImage, "a PNG image"};
constexpr FileContent kJpeg{Container::kStbImage, "a JPEG image"};
constexpr FileContent kBmp{Container::kStbImage, "a BMP image"};
constexpr FileContent kGif{Container::kStbImage, "a GIF image"};
constexpr FileContent kPnm{Container::kPnm, "a PNM image"};
constexpr FileContent kWebpImage{Container::kWebp, "a WebP image"};
constexpr FileContent kTiff{Container::kOtherImage, "a TIFF image"};
constexpr FileContent kHeic{Container::kOtherImage, "a HEIC image"};
constexpr FileContent kAvif{Container::kOtherImage, "an AVIF image"};
constexpr FileContent kJpeg2000{Container::kOtherImage, "a JPEG 2000 image"};
constexpr FileContent kJpegXl{Container::kOtherImage, "a JPEG XL image"};
constexpr FileContent kPhotoshop{Container::kOtherImage, "a Photoshop image"};
constexpr FileContent kOpenExr{Container::kOtherImage, "an OpenEXR image"};
constexpr FileContent kRadiance{Container::kOtherImage, "a Radiance image"};
constexpr FileContent kQoi{Container::kOtherImage, "a QOI image"};

constexpr auto kMarkings = std::to_array<Marking>({
    {"\x89PNG\r\n\x1a\n", kPng},
    {"\xff\xd8\xff\xe0??JFIF", kJpeg},
    {"\xff\xd8\xff\xe1??Exif", kJpeg},
    {"\xff\xd8\xff", kJpeg, true},
    {"BM????\0\0\0\0??\0\0?\0\0\0"sv, kBmp},
    {"GIF87a", kGif},
    {"GIF89a", kGif},
    {"P5\n", kPnm, true},
    {"P5\r", kPnm, true},
    {"P5\t", kPnm, true},
    {"P5 ", kPnm, true},
    {"P6\n", kPnm, true},
    {"P6\r", kPnm, true},
    {"P6\t", kPnm, true},
    {"P6 ", kPnm, true},
    {"RIFF????WEBP", kWebpImage},
    {"II*\0"sv, kTiff},
    {"MM\0*"sv, kTiff},
    {"II+\0\x08\0\0\0"sv, kTiff},
    {"MM\0+\0\x08\0\0"sv, kTiff},
    {"????ftypavi", kAvif},
    {"????ftyphe", kHeic},
    {"????ftypmif1", kHeic},
    {"????ftypmsf1", kHeic},
    {"\0\0\0\x0cjP  "sv, kJpeg2000},
    {"\xff\x4f\xff\x51\0"sv, kJpeg2000},
    {"\0\0\0\x0cJXL "sv, kJpegXl},
    {"8BPS\0\x01"sv, kPhotoshop},
    {"v/1\x01\x02", kOpenExr},
    {"#?RADIANCE", kRadiance},
    {"qoif\0\0"sv, kQoi},
    {"\x93NUMPY", {Container::kNpy, "a NumPy array"}},
    {"\x89HDF\r\n\x1a\n", {Container::kHdf5, "an HDF5 file"}},
    {"PK\x03\x04?\0"sv, {Container::kOther, "a zip, as .npz, .xlsx and .pt files are"}},
    {"\xd0\xcf\x11\xe0\xa1\xb1", {Container::kOther, "an Office document"}},
    {"%PDF-", {Container::kOther, "a PDF document"}},
    {"RIFF????WAVE", {Container::kOther, "a WAV recording"}},
    {"fLaC?\0\0"sv, {Container::kOther, "a FLAC recording"}},
    {"OggS\0\x02"sv, {Container::kOther, "an Ogg recording"}},
    {"????ftyp", {Container::kOther, "an MP4 recording"}},
});

constexpr auto kImageExtensions = std::to_array<std::pair<std::string_view, FileContent>>({
    {".png .apng", kPng},
    {".jpg .jpeg .jpe .jfif", kJpeg},
    {".bmp .dib", kBmp},
    {".gif", kGif},
    {".pbm .pgm .ppm .pnm", {Container::kOtherImage, "a PNM image with no P5 or P6 header"}},
    {".webp", kWebpImage},
    {".tif .tiff .dng", kTiff},
    {".heic .heif", kHeic},
    {".avif", kAvif},
    {".jp2 .j2k", kJpeg2000},
    {".jxl", kJpegXl},
    {".arw .cr2 .cr3 .nef .orf .raf .rw2", {Container::kOtherImage, "a camera's raw image"}},
    {".psd", kPhotoshop},
    {".exr", kOpenExr},
    {".hdr", kRadiance},
    {".qoi", kQoi},
    {".tga", {Container::kOtherImage, "a TGA image"}},
    {".ico", {Container::kOtherImage, "an icon image"}},
    {".pcx", {Container::kOtherImage, "a PCX image"}},
    {".dcm", {Container::kOtherImage, "a DICOM image"}},
    {".svg", {Container::kOtherImage, "an SVG image"}},
});

bool has_marking(std::string_view head, const Marking& marking) {
  const auto matches = [](char wanted, char found) { return wanted == '?' || wanted == found; };
  if (!std::ranges::equal(marking.start, head.substr(0, marking.start.size()), matches))
    return false;
  if (!marking.is_short) return true;
  int width = 0;
  int height = 0;
  return stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(head.data()),
                               static_cast<int>(head.size()), &width, &height, nullptr) != 0 &&
         width > 0 && height > 0;
}

// Nothing if there is no byte-order mark, or what follows is not UTF-16.
std::optional<std::string> from_utf16(std::string_view bytes) {
  const bool big_endian = bytes.starts_with("\xfe\xff");
  if ((!big_endian && !bytes.starts_with("\xff\xfe")) || bytes.size() % 2 != 0) return std::nullopt;
  std::u16string units;
  for (std::size_t at = 2; at < bytes.size(); at += 2) {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    units += static_cast<char16_t>(big_endian ? (first * 256) + second : (second * 256) + first);
  }
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
    return std::nullopt;
  }
}

std::string_view without_utf8_mark(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

bool is_control_byte(unsigned char byte) {
  return (byte < ' ' && !contains(kWhitespace, std::string(1, static_cast<char>(byte)))) ||
         byte == 0x7f;
}

// Whatever its code page, a file of numbers and their headings is mostly ASCII.
bool is_mostly_ascii(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return byte >= 0x80; }) * 4 <=
         std::ssize(text);
}

bool is_list_of_numbers(std::string_view text) {
  constexpr std::size_t kLongestNumber = 40;
  const auto words = tokens(text, " \t\r\n,;[]\"");
  return !words.empty() && std::ranges::all_of(words, [](std::string_view word) {
    return word.size() <= kLongestNumber && parse_real(word);
  });
}

bool is_bracketed(std::string_view text) {
  text = trim(text);
  return (text.starts_with('[') && text.ends_with(']')) ||
         (text.starts_with("{\"") && text.ends_with('}'));
}

bool is_prose(std::string_view text) {
  const auto letters =
      std::ranges::count_if(text, [](unsigned char c) { return c == ' ' || std::islower(c) != 0; });
  return contains(text, " ") && letters * 4 >= std::ssize(text) * 3;
}

}  // namespace

FileContent content_of(std::span<const std::byte> bytes) {
  const std::string_view head = as_text(bytes).substr(0, kInspectedBytes);
  for (const Marking& marking : kMarkings) {
    if (has_marking(head, marking)) return marking.content;
  }
  return {};
}

FileContent image_named(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  for (const auto& [extensions, content] : kImageExtensions) {
    if (std::ranges::count(tokens(extensions), extension) != 0) return content;
  }
  return {};
}

bool looks_like_text(std::span<const std::byte> bytes, std::size_t element_size, bool named_raw) {
  // Random floats of so many bytes are all printable less than once in 10,000 times.
  constexpr std::size_t kTellingBytes = 16;
  const std::string_view head = as_text(bytes).substr(0, kInspectedBytes);
  const std::optional<std::string> wide = from_utf16(head);
  const std::string_view text = wide ? *wide : without_utf8_mark(head);
  if (text.empty() || std::ranges::any_of(text, is_control_byte)) return false;
  // One value throughout is a filled tensor.
  if (head.size() > element_size &&
      head.substr(element_size) == head.substr(0, head.size() - element_size))
    return false;
  if (head.size() < 3) return !named_raw && is_mostly_ascii(text);
  const bool spells_tensor = is_bracketed(text) || is_list_of_numbers(text);
  if (named_raw && element_size == 1) return spells_tensor;

  const bool is_long = text.size() >= kTellingBytes;
  if (!is_mostly_ascii(text))
    return !wide && utf8::is_valid(text) && (is_long || text.ends_with('\n'));
  const bool is_marked = text.size() < head.size() && text.size() > 1;
  if (is_marked || spells_tensor || text.ends_with('\n')) return true;
  // The bytes of a dim picture are all printable, but have no line breaks or words among them.
  if (is_long && (element_size > 1 || contains(text, "\n"))) return true;
  return text.size() >= kTellingBytes / 2 && is_prose(text);
}

std::string decode_text(std::span<const std::byte> bytes) {
  std::optional<std::string> wide = from_utf16(as_text(bytes));
  std::string text = wide ? *std::move(wide) : std::string(without_utf8_mark(as_text(bytes)));
  if (text.find('\0') != std::string::npos) {
    throw usage_error("this is neither UTF-8 text nor UTF-16 with a byte-order mark")
        .with_hint("save it as UTF-8");
  }
  return text;
}

}  // namespace nnlap
