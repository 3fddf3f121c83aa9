#include "core/plan/index_ranges.h"

#include <set>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap {

std::optional<std::vector<IndexRange>> parse_ranges(std::string_view text) {
  std::vector<IndexRange> ranges;
  for (const std::string_view item : split(text, ',')) {
    const auto ends = split(item, '-');
    const auto first = parse_unsigned(trim(ends.front()));
    const auto last = parse_unsigned(trim(ends.back()));
    if (ends.size() > 2 || !first || (!last && !trim(ends.back()).empty())) return std::nullopt;
    ranges.push_back({*first, last});
  }
  return ranges;
}

std::vector<std::size_t> expand_ranges(std::span<const IndexRange> ranges, std::size_t count) {
  std::set<std::size_t> indices;
  for (const auto& [first, given_last] : ranges) {
    const std::size_t last = given_last.value_or(count - 1);
    if (std::max(first, last) >= count) {
      throw usage_error("there is no operator {}: the model has {}, numbered from 0",
                        std::max(first, last), count);
    }
    if (first > last) throw usage_error("the range {}-{} runs backwards", first, last);
    for (std::size_t index = first; index <= last; ++index) indices.insert(index);
  }
  return {indices.begin(), indices.end()};
}

std::string format_ranges(std::span<const IndexRange> ranges) {
  std::vector<std::string> items;
  for (const auto& [first, last] : ranges)
    items.push_back(last == first ? std::to_string(first)
                                  : fmt::format("{}-{}", first, last ? std::to_string(*last) : ""));
  return items.empty() ? "all" : join(items, ",");
}

}  // namespace nnlap
