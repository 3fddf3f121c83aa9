#pragma once

#include <flatbuffers/flatbuffers.h>

#include "core/model/tflite/overlay.h"

namespace nnlap::tflite {

// Copies tables of a .tflite or .circle file into a new one. It knows only which of their fields
// are offsets: the others are taken over as they stand.
class TableCopier {
 public:
  using Numbers = std::vector<std::pair<int, std::int32_t>>;  // The values of fields, by slot.

  explicit TableCopier(flatbuffers::FlatBufferBuilder& builder) : builder_(&builder) {}

  // The copying methods give a null offset for an absent field.

  // Also serves for a string.
  Offset bytes(std::span<const std::byte> contents, std::size_t element_size = 1,
               std::size_t alignment = 8);
  Offset buffer(std::span<const std::byte> weights);  // A new Buffer table.
  Offset vector(const FlatTable& owner, int slot, std::size_t element_size);
  Offset options(const FlatTable& op);
  Offset more_options(const FlatTable& op);
  // `details` replace fields of the quantisation's details. One that is absent stays so.
  Offset quantization(const FlatTable& tensor, const Numbers& details);
  Offset sparsity(const FlatTable& tensor);
  Offset variants(const FlatTable& tensor);

  Offset operator_code(const FlatTable& code) { return table(code, ".1"); }

 private:
  using Children = std::vector<std::pair<int, Offset>>;

  // `layout` has a character for each slot, up to the last that is a vector: the size of its
  // elements, or '.' if it is something else. `children` are copies of the nested tables.
  Offset table(const FlatTable& source, std::string_view layout, Children children = {},
               const Numbers& numbers = {});

  // A union's table, whose type stands in the slot before it.
  Offset member(const FlatTable& owner, int slot,
                std::span<const std::pair<int, std::string_view>> layouts,
                const Numbers& numbers = {});

  flatbuffers::FlatBufferBuilder* builder_;
};

}  // namespace nnlap::tflite
