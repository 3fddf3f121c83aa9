#include "core/model/tflite/overlay.h"

#include <limits>

#include "core/base/error.h"
#include "core/tensor/elements.h"

namespace nnlap::tflite {
namespace {

constexpr std::size_t kWeightAlignment = 64;
constexpr std::size_t kMostBytes = std::numeric_limits<std::int32_t>::max() - (64U << 20U);

std::size_t room_for(std::span<const std::byte> original) {
  if (original.size() > kMostBytes) throw usage_error("it is too large to rewrite");
  return original.size() + (1U << 16U);
}

}  // namespace

Overlay::Overlay(std::span<const std::byte> original)
    : buffer_(original), builder_(room_for(original)) {
  builder_.PreAlign(original.size(), kWeightAlignment);
  builder_.PushBytes(reinterpret_cast<const std::uint8_t*>(original.data()), original.size());
  original_size_ = builder_.GetSize();
}

void Overlay::keep(const FlatTable& table, std::initializer_list<int> slots) {
  for (const int slot : slots)
    builder_.AddOffset(field(slot), offset_of(table.target_position(slot)));
}

std::string Overlay::finish(Offset new_root, const char* identifier) {
  builder_.Finish(new_root, identifier);
  std::string bytes(reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize());
  const std::size_t shift = bytes.size() - original_size_;
  const auto copy = std::as_writable_bytes(std::span(bytes)).subspan(shift);
  for (const auto& [position, value] : patches_) copy[position] = value;
  for (const std::size_t position : file_offset_fields()) {
    const auto place = copy.subspan(position);
    store_element<std::uint64_t>(place, 0, load_element<std::uint64_t>(place, 0) + shift);
  }
  return bytes;
}

Offset Overlay::offset_of(std::size_t position) const {
  return position == 0 ? Offset() : Offset(static_cast<std::uint32_t>(original_size_ - position));
}

// Data that is kept behind the FlatBuffer is found by its distance from the start of the file.
std::vector<std::size_t> Overlay::file_offset_fields() {
  std::vector<std::size_t> positions;
  const auto note = [&](const FlatTable& table, int slot) {
    if (table.scalar<std::uint64_t>(slot) > 1) positions.push_back(table.field_position(slot));
  };
  for (const FlatTable& buffer : root().tables(ModelSlot::kBuffers))
    note(buffer, BufferSlot::kOffset);
  for (const FlatTable& graph : root().tables(ModelSlot::kSubgraphs)) {
    for (const FlatTable& op : graph.tables(SubgraphSlot::kOperators))
      note(op, OperatorSlot::kLargeOptionsOffset);
  }
  return positions;
}

}  // namespace nnlap::tflite
