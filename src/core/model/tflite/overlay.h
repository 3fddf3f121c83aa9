#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string>

#include "core/model/flat_table.h"
#include "core/model/tflite/schema.h"

namespace nnlap::tflite {

using Offset = flatbuffers::Offset<void>;

inline flatbuffers::voffset_t field(int slot) {
  return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(slot));
}

// Makes a changed copy of a .tflite or .circle file without understanding most of it. FlatBuffers'
// offsets point forward, so new tables placed before the original bytes can point at the
// original's. Only the root and the few tables that differ are written anew.
class Overlay {
 public:
  explicit Overlay(std::span<const std::byte> original);

  FlatTable root() { return buffer_.root(); }
  flatbuffers::FlatBufferBuilder& builder() { return builder_; }

  Offset original(const FlatTable& table) const { return offset_of(table.position()); }

  // Copies fields of an original table into the table being built. The fields must be offsets.
  void keep(const FlatTable& table, std::initializer_list<int> slots);

  // Changes one byte of the original, in the copy.
  void patch(std::size_t position, std::byte value) { patches_.emplace_back(position, value); }

  std::string finish(Offset new_root, const char* identifier);

 private:
  Offset offset_of(std::size_t position) const;
  std::vector<std::size_t> file_offset_fields();

  FlatBuffer buffer_;
  flatbuffers::FlatBufferBuilder builder_;
  std::size_t original_size_ = 0;  // With the padding behind it.
  std::vector<std::pair<std::size_t, std::byte>> patches_;
};

}  // namespace nnlap::tflite
