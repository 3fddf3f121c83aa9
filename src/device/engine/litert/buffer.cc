#include "device/engine/litert/buffer.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/tensor/elements.h"

namespace nnlap::litert {
namespace {

using enum ElementType;
constexpr auto kTypes = std::to_array<TypeCode>({
    {kF32, 1},
    {kI32, 2},
    {kU8, 3},
    {kI64, 4},
    {kString, 5},
    {kBool, 6},
    {kI16, 7},
    {kI8, 9},
    {kF16, 10},
    {kF64, 11},
    {kU64, 13},
    {kU32, 16},
    {kU16, 17},
    {kBF16, 19},
});

using Offset = std::int32_t;

}  // namespace

ElementType element_type_of(int code) { return type_of_code(kTypes, code); }

Shape shape_of(const Layout& layout) {
  const auto dimensions =
      std::span(layout.dimensions).first(std::min<size_t>(layout.rank, kMostRank));
  return {dimensions.begin(), dimensions.end()};
}

Layout layout_of(const Shape& shape) {
  const auto fits = [](std::int64_t size) { return std::in_range<std::int32_t>(size); };
  if (shape.size() > kMostRank || !std::ranges::all_of(shape, fits)) {
    throw engine_error("shape {} is beyond LiteRT's {} dimensions of 32 bits", format_shape(shape),
                       kMostRank);
  }
  Layout layout{.rank = static_cast<unsigned>(shape.size())};
  std::ranges::copy(shape, layout.dimensions.begin());
  return layout;
}

Buffer::Buffer(const Api& api, ElementType type, const Shape& shape, std::size_t capacity)
    : memory_(capacity), bytes_(memory_.bytes()) {
  wrap(api, type, shape);
}

Buffer::Buffer(const Api& api, ElementType type, const Shape& shape, std::span<std::byte> memory)
    : bytes_(memory) {
  wrap(api, type, shape);
}

void Buffer::wrap(const Api& api, ElementType type, const Shape& shape) {
  const auto code = code_of_type(kTypes, type);
  if (!code) throw engine_error("nnlap cannot exchange {} tensors with LiteRT", name_of(type));
  type_ = {*code, layout_of(shape)};
  handle_ = Handle<TensorBuffer>::make(api.LiteRtDestroyTensorBuffer, [&](auto out) {
    check(api.LiteRtCreateTensorBufferFromHostMemory(&type_, bytes_.data(), bytes_.size(), nullptr,
                                                     out),
          "wrap a tensor");
  });
}

std::vector<std::byte> pack_strings(const TensorView& tensor) {
  const auto strings = tensor.strings();
  std::vector<std::byte> packed((strings.size() + 2) * sizeof(Offset));
  std::int64_t slot = 0;
  store_element(packed, slot++, static_cast<Offset>(strings.size()));
  for (const std::string_view string : strings) {
    store_element(packed, slot++, static_cast<Offset>(packed.size()));
    std::ranges::copy(std::as_bytes(std::span(string)), std::back_inserter(packed));
  }
  store_element(packed, slot, static_cast<Offset>(packed.size()));
  return packed;
}

Tensor unpack_strings(Shape shape, std::span<const std::byte> packed) {
  std::vector<std::string_view> strings;
  for (std::int64_t i = 1; i <= element_count(shape); ++i) {
    const auto start = load_element<Offset>(packed, i);
    strings.push_back(as_text(packed).substr(start, load_element<Offset>(packed, i + 1) - start));
  }
  return Tensor::of_strings(std::move(shape), strings);
}

}  // namespace nnlap::litert
