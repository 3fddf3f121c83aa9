#include "core/model/flat_table.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/tensor/elements.h"

namespace nnlap {
namespace {

constexpr flatbuffers::uoffset_t kMostDepth = 64;
constexpr flatbuffers::uoffset_t kMostTables = 50'000'000;

// Larger models keep their weights behind the FlatBuffer, outside its reach.
constexpr std::size_t kMostBytes = FLATBUFFERS_MAX_BUFFER_SIZE - 1;

}  // namespace

FlatBuffer::FlatBuffer(std::span<const std::byte> bytes)
    : start_(reinterpret_cast<const std::uint8_t*>(bytes.data())),
      verifier_(start_, std::min(bytes.size(), kMostBytes), kMostDepth, kMostTables) {}

FlatTable FlatBuffer::root() {
  // The verifier reckons alignment from the start.
  require(reinterpret_cast<std::uintptr_t>(start_) % sizeof(flatbuffers::uoffset_t) == 0 &&
          verifier_.VerifyOffset(0) != 0);
  return {*this, flatbuffers::GetRoot<flatbuffers::Table>(start_)};
}

void FlatBuffer::require(bool verified) {
  if (!verified) {
    throw usage_error("the model is truncated or damaged: part of it lies outside the file")
        .with_hint("download or copy it again");
  }
}

FlatTable::FlatTable(FlatBuffer& buffer, const flatbuffers::Table* table)
    : buffer_(&buffer), table_(table) {
  FlatBuffer::require(table->VerifyTableStart(buffer.verifier_) && buffer.verifier_.EndTable());
}

std::vector<std::int64_t> FlatTable::integers(int slot) const {
  const auto bytes = vector_bytes<std::int32_t>(slot);
  std::vector<std::int64_t> values(bytes.size() / sizeof(std::int32_t));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = load_element<std::int32_t>(bytes, i);
  }
  return values;
}

std::span<const std::byte> FlatTable::own_bytes() const {
  const auto vtable = vtable_bytes();
  FlatBuffer::require(vtable.size() >= 2 * sizeof(flatbuffers::voffset_t));
  const std::size_t size = load_element<flatbuffers::voffset_t>(vtable, 1);
  FlatBuffer::require(size >= sizeof(flatbuffers::soffset_t) &&
                      buffer_->verifier_.Verify(position(), size));
  return {reinterpret_cast<const std::byte*>(table_), size};
}

std::span<const std::byte> FlatTable::vtable_bytes() const {
  const std::uint8_t* const vtable = table_->GetVTable();
  return std::as_bytes(std::span(vtable, flatbuffers::ReadScalar<flatbuffers::voffset_t>(vtable)));
}

std::string_view FlatTable::string(int slot) const { return as_text(vector_bytes<char>(slot)); }

std::vector<std::string_view> FlatTable::strings(int slot) const {
  const auto* const vector =
      pointer<flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>>(slot);
  if (vector == nullptr) return {};
  FlatBuffer::require(buffer_->verifier_.VerifyVector(vector));
  std::vector<std::string_view> texts;
  texts.reserve(vector->size());
  for (const flatbuffers::String* text : *vector) {
    FlatBuffer::require(buffer_->verifier_.VerifyString(text));
    texts.emplace_back(text->c_str(), text->size());
  }
  return texts;
}

std::optional<FlatTable> FlatTable::table(int slot) const {
  const auto* const child = pointer<flatbuffers::Table>(slot);
  if (child == nullptr) return std::nullopt;
  return FlatTable(*buffer_, child);
}

std::vector<FlatTable> FlatTable::tables(int slot) const {
  const auto* const vector =
      pointer<flatbuffers::Vector<flatbuffers::Offset<flatbuffers::Table>>>(slot);
  if (vector == nullptr) return {};
  FlatBuffer::require(buffer_->verifier_.VerifyVector(vector));
  limits::kTensors.require(vector->size());
  std::vector<FlatTable> children;
  children.reserve(vector->size());
  for (const flatbuffers::Table* child : *vector) children.emplace_back(*buffer_, child);
  return children;
}

std::size_t FlatTable::table_count(int slot) const {
  return vector_bytes<flatbuffers::uoffset_t>(slot).size() / sizeof(flatbuffers::uoffset_t);
}

FlatTable FlatTable::table_at(int slot, std::size_t index) const {
  FlatBuffer::require(index < table_count(slot));
  return {*buffer_,
          pointer<flatbuffers::Vector<flatbuffers::Offset<flatbuffers::Table>>>(slot)->Get(
              static_cast<flatbuffers::uoffset_t>(index))};
}

}  // namespace nnlap
