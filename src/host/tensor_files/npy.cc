#include "host/tensor_files/npy.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/tensor/convert.h"
#include "core/tensor/elements.h"
#include "host/archive/zip.h"

namespace nnlap {
namespace {

using enum ElementType;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLengthOffset = 8;
constexpr std::size_t kHeaderAlignment = 64;
constexpr std::size_t kCodePointSize = 4;

// The ml_dtypes package saves bf16 as two opaque bytes.
constexpr auto kCodes = std::to_array<std::pair<std::string_view, ElementType>>({{"f2", kF16},
                                                                                 {"f4", kF32},
                                                                                 {"f8", kF64},
                                                                                 {"i1", kI8},
                                                                                 {"i2", kI16},
                                                                                 {"i4", kI32},
                                                                                 {"i8", kI64},
                                                                                 {"u1", kU8},
                                                                                 {"u2", kU16},
                                                                                 {"u4", kU32},
                                                                                 {"u8", kU64},
                                                                                 {"b1", kBool},
                                                                                 {"V2", kBF16}});

struct Header {
  ElementType type = kOther;
  Shape shape;
  bool column_major = false;
  std::size_t item_size = 0;
  std::size_t unit_size = 0;  // Of what byte order applies to: a number, or a string's character.
  bool big_endian = false;
  std::size_t offset = 0;
  std::size_t size = 0;

  bool is_plain() const {
    return type != kString && !column_major && (!big_endian || unit_size <= 1);
  }
};

// The text of a value in the header, which is a Python dictionary.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) throw usage_error("its .npy header has no '{}'", key);
  const std::string_view rest = trim(dictionary.substr(colon + 1));
  return rest.substr(0, rest.starts_with('(') ? rest.find(')') : rest.find_first_of(",}"));
}

void read_type(std::string_view description, Header& header) {
  if (description.starts_with('[')) throw usage_error("it holds a structured array, not a tensor");
  const auto words = tokens(description, "'\" <>|=");
  const std::string_view code = words.empty() ? "" : words.front();
  header.big_endian = contains(description, ">");
  if (code == "O") {
    throw usage_error("it holds pickled Python objects, which are not safe to read")
        .with_hint("save numbers, or text as array.astype(str)");
  }
  if (code.starts_with('U') || code.starts_with('S')) {
    constexpr std::uint64_t kMostLength = 1U << 30U;
    header.type = kString;
    header.unit_size = code.starts_with('U') ? kCodePointSize : 1;
    header.item_size =
        std::clamp<std::uint64_t>(parse_unsigned(code.substr(1)).value_or(1), 1, kMostLength) *
        header.unit_size;
    return;
  }
  const auto* const found = std::ranges::find(kCodes, code, &decltype(kCodes)::value_type::first);
  if (found == kCodes.end()) throw usage_error("no engine takes NumPy's type {}", description);
  header.type = found->second;
  header.item_size = header.unit_size = size_of(header.type);
}

Header read_header(std::span<const std::byte> bytes) {
  const std::string_view text = as_text(bytes);
  if (!text.starts_with(kMagic) || text.size() < kLengthOffset + sizeof(std::uint32_t)) {
    throw usage_error("this is not a .npy file");
  }
  const bool narrow = text[kMagic.size()] == 1;
  const auto length_bytes = bytes.subspan(kLengthOffset);
  const std::size_t length = narrow ? load_element<std::uint16_t>(length_bytes, 0)
                                    : load_element<std::uint32_t>(length_bytes, 0);
  const std::size_t start =
      kLengthOffset + (narrow ? sizeof(std::uint16_t) : sizeof(std::uint32_t));
  if (length > text.size() - start) throw usage_error("the file is truncated within its header");
  const std::string_view dictionary = text.substr(start, length);

  Header header{.offset = start + length};
  read_type(value_of(dictionary, "descr"), header);
  // Python 2 wrote an L after each size.
  for (const std::string_view size : tokens(value_of(dictionary, "shape"), "(, L")) {
    header.shape.push_back(parse_integer(size).value_or(kFreeDimension));
  }
  header.column_major = trim(value_of(dictionary, "fortran_order")) == "True";
  const std::size_t count = element_count(header.shape);
  const std::size_t present = text.size() - header.offset;
  if (count > present / header.item_size) {
    throw usage_error("the file is truncated: shape {} has {} elements, but there are only {}",
                      format_shape(header.shape), count, present / header.item_size);
  }
  header.size = count * header.item_size;
  return header;
}

// Copies the items into row-major order and native byte order.
void normalize(const Header& header, std::span<const std::byte> from, std::span<std::byte> to) {
  if (header.column_major && !from.empty()) {
    Shape strides(header.shape.size(), static_cast<std::int64_t>(header.item_size));
    for (std::size_t axis = strides.size(); axis-- > 1;) {
      strides[axis - 1] = strides[axis] * header.shape[axis];
    }
    Shape position(strides.size());
    std::int64_t target = 0;
    for (std::size_t source = 0; source < from.size(); source += header.item_size) {
      std::ranges::copy(from.subspan(source, header.item_size), to.begin() + target);
      for (std::size_t axis = 0; axis < position.size(); ++axis) {
        target += strides[axis];
        if (++position[axis] < header.shape[axis]) break;
        target -= strides[axis] * std::exchange(position[axis], 0);
      }
    }
  } else {
    copy_bytes(from, to);
  }
  for (std::size_t at = 0; header.big_endian && at < to.size(); at += header.unit_size) {
    std::ranges::reverse(to.subspan(at, header.unit_size));
  }
}

Tensor read_strings(const Header& header, std::span<const std::byte> data) {
  std::u32string storage((data.size() / kCodePointSize) + 1, 0);
  const auto items = std::as_writable_bytes(std::span(storage)).first(data.size());
  normalize(header, data, items);
  std::vector<std::string> strings;
  for (std::size_t at = 0; at < items.size(); at += header.item_size) {
    std::string text =
        header.unit_size == 1
            ? std::string(as_text(items.subspan(at, header.item_size)))
            : to_utf8(storage.substr(at / kCodePointSize, header.item_size / kCodePointSize));
    text.erase(text.find_last_not_of('\0') + 1);
    strings.push_back(std::move(text));
  }
  return Tensor::of_strings(header.shape,
                            std::vector<std::string_view>(strings.begin(), strings.end()));
}

std::string assemble(std::string_view code, const Shape& shape, std::string_view data) {
  std::string dictionary =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}", code,
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const std::size_t start = kLengthOffset + sizeof(std::uint16_t);
  dictionary.append(kHeaderAlignment - 1 - ((start + dictionary.size()) % kHeaderAlignment), ' ');
  dictionary += '\n';
  const std::array<std::uint16_t, 2> version_and_length{
      1, static_cast<std::uint16_t>(dictionary.size())};
  return fmt::format("{}{}{}", kMagic, as_text(std::as_bytes(std::span(version_and_length))),
                     dictionary)
      .append(data);
}

std::string format_strings(const TensorView& tensor) {
  std::vector<std::u32string> strings;
  std::size_t width = 1;
  for (const std::string_view text : tensor.strings()) {
    width = std::max(width, strings.emplace_back(to_utf32(text)).size());
  }
  std::u32string items;
  for (const std::u32string& text : strings) items.append(text).append(width - text.size(), 0);
  return assemble(fmt::format("U{}", width), tensor.shape,
                  as_text(std::as_bytes(std::span(items))));
}

}  // namespace

Tensor parse_npy(std::span<const std::byte> bytes) {
  const Header header = read_header(bytes);
  const auto data = bytes.subspan(header.offset, header.size);
  if (header.type == kString) return read_strings(header, data);
  Tensor tensor(header.type, header.shape);
  normalize(header, data, tensor.bytes());
  return tensor;
}

HeldTensor read_npy(const std::filesystem::path& path) {
  const MappedFile file(path);
  const Header header = read_header(file.bytes());
  if (as_text(file.bytes().subspan(header.offset + header.size)).starts_with(kMagic)) {
    throw usage_error("it holds several arrays, one after another")
        .with_hint("save each in a file of its own, or all with numpy.savez");
  }
  if (!header.is_plain()) return HeldTensor(parse_npy(file.bytes()));
  return HeldTensor(
      TensorLocation{header.type, header.shape, absolute(path), header.offset, header.size});
}

std::vector<std::span<const std::byte>> split_npy(std::span<const std::byte> bytes) {
  std::vector<std::span<const std::byte>> arrays;
  do {
    const Header header = read_header(bytes);
    arrays.push_back(bytes.first(header.offset + header.size));
    bytes = bytes.subspan(arrays.back().size());
  } while (!bytes.empty());
  return arrays;
}

std::string format_npy(const TensorView& tensor) {
  if (tensor.type == kString) return format_strings(tensor);
  if (tensor.type == kBF16) return format_npy(convert(tensor, kF32).view());
  const auto* const found =
      std::ranges::find(kCodes, tensor.type, &decltype(kCodes)::value_type::second);
  if (found == kCodes.end()) throw usage_error("NumPy has no {} type", name_of(tensor.type));
  return assemble(found->first, tensor.shape, as_text(tensor.bytes));
}

TensorList read_npz(const std::filesystem::path& path) {
  constexpr std::string_view kSuffix = ".npy";
  const ZipReader archive(path);
  TensorList tensors;
  for (const ZipReader::Entry& entry : archive.entries()) {
    std::vector<std::byte> bytes;
    archive.read(entry, [&](auto piece) { bytes.insert(bytes.end(), piece.begin(), piece.end()); });
    std::string name = entry.name;
    if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
    HeldTensor tensor(in_context(name, [&] { return parse_npy(bytes); }));
    if (name == fmt::format("arr_{}", tensors.size())) name.clear();
    tensors.push_back({std::move(name), std::move(tensor)});
  }
  return tensors;
}

void write_npz(const std::filesystem::path& path, const TensorList& tensors) {
  const auto is_unique = [&](const NamedTensor& entry) {
    return !entry.name.empty() && std::ranges::count(tensors, entry.name, &NamedTensor::name) == 1;
  };
  const bool named = std::ranges::all_of(tensors, is_unique);
  std::vector<ZipMember> members;
  for (const auto& [name, tensor] : tensors) {
    members.push_back({(named ? name : fmt::format("arr_{}", members.size())) + ".npy",
                       format_npy(tensor.view())});
  }
  write_zip(path, members);
}

}  // namespace nnlap
