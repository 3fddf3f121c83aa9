#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/model/allowance.h"

// A GGUF file is a header and then the tensors' data. The header has metadata, as typed values
// under keys, and the name, shape, type and place of each tensor. Views point into the file.
namespace nnlap::gguf {

struct MetadataValue {
  std::uint32_t type = 0;              // For an array, that of its elements.
  std::optional<std::uint64_t> count;  // Only for an array.
  std::span<const std::byte> bytes;
};

// An answer is absent or empty if the key is missing, or holds something else.
class Metadata {
 public:
  void add(std::string_view key, MetadataValue value);

  bool has_key_starting(std::string_view prefix) const;
  std::string_view text(std::string_view key) const;
  std::optional<std::int64_t> integer(std::string_view key) const;  // A boolean is 0 or 1.
  std::optional<std::int64_t> length(std::string_view key) const;   // Of an array.
  std::optional<double> sum(std::string_view key) const;            // Of an array of integers.

 private:
  const MetadataValue* find(std::string_view key) const;

  std::map<std::string_view, MetadataValue> values_;
};

struct StoredTensor {
  static constexpr std::size_t kMostRank = 4;

  std::string_view name;
  std::array<std::int64_t, kMostRank> sizes{1, 1, 1, 1};  // The innermost first.
  std::int64_t weights = 1;
  std::uint32_t type = 0;
  std::uint64_t offset = 0;  // From the start of the data.
  std::int64_t bytes = 0;    // For a type that nnlap does not know, all up to the next tensor.
};

struct Header {
  Metadata metadata;
  std::vector<StoredTensor> tensors;
};

// Refuses a file unless each tensor has bytes of its own in it.
Header read_header(std::span<const std::byte> file, GraphAllowance& allowance);

}  // namespace nnlap::gguf
