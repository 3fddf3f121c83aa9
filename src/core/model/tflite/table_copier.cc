#include "core/model/tflite/table_copier.h"

#include "core/base/error.h"
#include "core/model/tflite/schema.h"
#include "core/tensor/elements.h"

namespace nnlap::tflite {
namespace {

using Layout = std::pair<int, std::string_view>;

// The members of each union that have vectors or strings, by type code.
constexpr auto kOptionLayouts = std::to_array<Layout>(
    {{3, ".44"}, {8, ".....1"}, {17, "4"}, {30, "4"}, {111, "11"}, {115, "4"}});
constexpr auto kMoreOptionLayouts = std::to_array<Layout>({{2, "8"},
                                                           {3, "888"},
                                                           {4, "88881..8..8..8..4"},
                                                           {5, "1.1.41"},
                                                           {6, "8"},
                                                           {7, ".888"},
                                                           {9, "8"},
                                                           {10, "888"},
                                                           {12, "88884"},
                                                           {13, "88888"},
                                                           {16, "888.8"},
                                                           {17, "8"},
                                                           {21, "1.1"},
                                                           {23, "4"}});
constexpr int kNewestMoreOptions = 23;
constexpr auto kDetailLayouts = std::to_array<Layout>({{1, "1"}, {2, "...4"}, {3, "...4"}});
constexpr auto kIndexLayouts = std::to_array<Layout>({{1, "4"}, {2, "2"}, {3, "1"}});

constexpr int kDimensionsSlot = 2;
constexpr int kSegmentsSlot = 3;
constexpr int kIndicesSlot = 5;

constexpr std::size_t kWidestScalar = 8;

void push(flatbuffers::FlatBufferBuilder& builder, std::span<const std::byte> bytes) {
  builder.PushBytes(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

}  // namespace

Offset TableCopier::bytes(std::span<const std::byte> contents, std::size_t element_size,
                          std::size_t alignment) {
  builder_->PreAlign(contents.size() + 1, alignment);
  builder_->Pad(1);
  push(*builder_, contents);
  return builder_->PushElement(static_cast<flatbuffers::uoffset_t>(contents.size() / element_size));
}

Offset TableCopier::buffer(std::span<const std::byte> weights) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kLargestFile = FLATBUFFERS_MAX_BUFFER_SIZE - (64U << 20U);
  if (builder_->GetSize() + weights.size() > kLargestFile) {
    throw usage_error(
        "with its weights, this part of the model is larger than the 2 GB of a FlatBuffer")
        .with_hint(
            "cut it into smaller parts, or run it whole on litert, which reads the weights in "
            "place");
  }
  const Offset data = bytes(weights, 1, kAlignment);
  const auto start = builder_->StartTable();
  builder_->AddOffset(field(BufferSlot::kData), data);
  return builder_->EndTable(start);
}

Offset TableCopier::vector(const FlatTable& owner, int slot, std::size_t element_size) {
  if (owner.target_position(slot) == 0) return {};
  if (element_size == 8) return bytes(owner.vector_bytes<std::uint64_t>(slot), element_size);
  if (element_size == 4) return bytes(owner.vector_bytes<std::uint32_t>(slot), element_size);
  if (element_size == 2) return bytes(owner.vector_bytes<std::uint16_t>(slot), element_size);
  return bytes(owner.vector_bytes<std::uint8_t>(slot));
}

Offset TableCopier::options(const FlatTable& op) {
  return member(op, OperatorSlot::kOptions, kOptionLayouts);
}

Offset TableCopier::more_options(const FlatTable& op) {
  if (op.scalar<std::uint8_t>(OperatorSlot::kMoreOptionsType) > kNewestMoreOptions)
    throw usage_error(
        "an operator has options of a kind that is newer than this nnlap, so it cannot be cut out");
  return member(op, OperatorSlot::kMoreOptions, kMoreOptionLayouts);
}

Offset TableCopier::quantization(const FlatTable& tensor, const Numbers& details) {
  const auto source = tensor.table(TensorSlot::kQuantization);
  if (!source) return {};
  return table(*source, "4448",
               {{QuantizationSlot::kDetails,
                 member(*source, QuantizationSlot::kDetails, kDetailLayouts, details)}});
}

Offset TableCopier::sparsity(const FlatTable& tensor) {
  const auto source = tensor.table(TensorSlot::kSparsity);
  if (!source) return {};
  std::vector<Offset> dimensions;
  for (const FlatTable& dimension : source->tables(kDimensionsSlot)) {
    dimensions.push_back(table(dimension, "",
                               {{kSegmentsSlot, member(dimension, kSegmentsSlot, kIndexLayouts)},
                                {kIndicesSlot, member(dimension, kIndicesSlot, kIndexLayouts)}}));
  }
  return table(*source, "44", {{kDimensionsSlot, builder_->CreateVector(dimensions).Union()}});
}

Offset TableCopier::variants(const FlatTable& tensor) {
  std::vector<Offset> copies;
  for (const FlatTable& variant : tensor.tables(TensorSlot::kVariants))
    copies.push_back(table(variant, "4"));
  return copies.empty() ? Offset() : builder_->CreateVector(copies).Union();
}

Offset TableCopier::table(const FlatTable& source, std::string_view layout, Children children,
                          const Numbers& numbers) {
  for (int slot = 0; slot < std::ssize(layout); ++slot) {
    if (layout[slot] != '.') children.emplace_back(slot, vector(source, slot, layout[slot] - '0'));
  }
  const auto original = source.own_bytes();
  std::vector<std::byte> copy(original.begin(), original.end());

  // The builder fills its buffer from the end. The copy keeps the alignment of its fields.
  builder_->Align(kWidestScalar);
  builder_->Pad((kWidestScalar - ((source.position() + copy.size()) % kWidestScalar)) %
                kWidestScalar);
  const auto place = static_cast<flatbuffers::uoffset_t>(builder_->GetSize() + copy.size());
  const auto replace = [&](int slot, std::uint32_t value) {
    if (source.field_position(slot) == 0) return;
    const std::size_t within = source.field_position(slot) - source.position();
    if (within + sizeof value > copy.size())
      throw usage_error("the model is damaged: a field lies outside its table");
    store_element(std::span(copy).subspan(within), 0, value);
  };
  for (const auto& [slot, child] : children)
    replace(slot, place - (source.field_position(slot) - source.position()) - child.o);
  for (const auto& [slot, number] : numbers) replace(slot, number);
  store_element(copy, 0, static_cast<flatbuffers::soffset_t>(source.vtable_bytes().size()));
  push(*builder_, copy);
  push(*builder_, source.vtable_bytes());
  return place;
}

Offset TableCopier::member(const FlatTable& owner, int slot, std::span<const Layout> layouts,
                           const Numbers& numbers) {
  const auto source = owner.table(slot);
  if (!source) return {};
  const auto layout =
      std::ranges::find(layouts, owner.scalar<std::uint8_t>(slot - 1), &Layout::first);
  return table(*source, layout == layouts.end() ? "" : layout->second, {}, numbers);
}

}  // namespace nnlap::tflite
