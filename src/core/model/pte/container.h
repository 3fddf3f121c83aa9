#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/model/allowance.h"
#include "core/model/flat_table.h"
#include "core/tensor/elements.h"

// What a .pte file shares with a .ptd file of weights: a FlatBuffer with a header after its
// identifier, and behind it the segments, which hold the bulk.
namespace nnlap::pte {

using Bytes = std::span<const std::byte>;

// Refuses a part that does not lie within `bytes`.
Bytes part_of(Bytes bytes, std::uint64_t offset, std::uint64_t size);

template <typename T>
T field_at(Bytes bytes, std::uint64_t offset) {
  return load_element<T>(part_of(bytes, offset, sizeof(T)), 0);
}

// The segments that the table lists in `slot`, by offsets from `base`.
std::vector<Bytes> read_segments(const FlatTable& root, int slot, Bytes file, std::uint64_t base);

// The keys of the named data that the table lists in `slot`.
std::vector<std::string_view> read_keys(const FlatTable& root, int slot, GraphAllowance& allowance);

}  // namespace nnlap::pte
