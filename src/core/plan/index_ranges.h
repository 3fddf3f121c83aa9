#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace nnlap {

// Operators' indices as people write them: "0-12,15". A last range may be open, as in "20-".

struct IndexRange {
  std::size_t first = 0;
  std::optional<std::size_t> last;
};

// Nothing if the text is not of this form.
std::optional<std::vector<IndexRange>> parse_ranges(std::string_view text);

// Ascending, each once. Refuses an index that a graph of `count` operators does not have.
std::vector<std::size_t> expand_ranges(std::span<const IndexRange> ranges, std::size_t count);

// No ranges stand for all.
std::string format_ranges(std::span<const IndexRange> ranges);

}  // namespace nnlap
