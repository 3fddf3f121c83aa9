#pragma once

#include <flatbuffers/flatbuffers.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace nnlap {

class FlatTable;

// A FlatBuffer whose every access is verified as it is made, so that reading needs no generated
// code and touches only the pages that it must.
class FlatBuffer {
 public:
  explicit FlatBuffer(std::span<const std::byte> bytes);

  FlatTable root();

 private:
  friend class FlatTable;

  // Throws unless `verified`.
  static void require(bool verified);

  const std::uint8_t* start_;
  flatbuffers::Verifier verifier_;
};

// Fields are named by slot, their position in the schema. An absent one reads as empty.
class FlatTable {
 public:
  FlatTable(FlatBuffer& buffer, const flatbuffers::Table* table);

  template <typename T>
  T scalar(int slot, T otherwise = {}) const {
    FlatBuffer::require(table_->VerifyField<T>(buffer_->verifier_, offset_of(slot), 1));
    return table_->GetField<T>(offset_of(slot), otherwise);
  }

  // 64-bit elements are often not aligned in real files: copy them out with load_element.
  template <typename T>
  std::span<const std::byte> vector_bytes(int slot) const {
    const auto* const vector = pointer<flatbuffers::Vector<T>>(slot);
    if (vector == nullptr) return {};
    FlatBuffer::require(buffer_->verifier_.VerifyVector(vector));
    return std::as_bytes(std::span(vector->Data(), vector->size() * sizeof(T)));
  }

  // For copying a table without its schema.
  std::span<const std::byte> own_bytes() const;
  std::span<const std::byte> vtable_bytes() const;

  std::vector<std::int64_t> integers(int slot) const;  // The field must be a vector of int32.
  std::string_view string(int slot) const;
  std::vector<std::string_view> strings(int slot) const;
  std::optional<FlatTable> table(int slot) const;
  std::vector<FlatTable> tables(int slot) const;

  // For a vector of tables, without reading the others.
  std::size_t table_count(int slot) const;
  FlatTable table_at(int slot, std::size_t index) const;

  // Distances from the start of the buffer: of this table, of a field within it, and of what a
  // field points to. The last two are 0 for an absent field.
  std::size_t position() const { return position_of(table_); }
  std::size_t field_position(int slot) const {
    return position_of(table_->GetAddressOf(offset_of(slot)));
  }
  std::size_t target_position(int slot) const { return position_of(pointer<std::uint8_t>(slot)); }

 private:
  static flatbuffers::voffset_t offset_of(int slot) {
    return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(slot));
  }

  std::size_t position_of(const void* address) const {
    return address == nullptr ? 0 : static_cast<const std::uint8_t*>(address) - buffer_->start_;
  }

  template <typename T>
  const T* pointer(int slot) const {
    FlatBuffer::require(table_->VerifyOffset(buffer_->verifier_, offset_of(slot)));
    return table_->GetPointer<const T*>(offset_of(slot));
  }

  FlatBuffer* buffer_;
  const flatbuffers::Table* table_;
};

}  // namespace nnlap
