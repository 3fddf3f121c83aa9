#pragma once

#include <cstddef>
#include <string_view>

// How much room text takes on a terminal, where a CJK character fills two columns and a combining
// mark none. A byte that is not UTF-8 counts as one column.
namespace nnlap {

std::size_t display_width(std::string_view text);

// The longest end of the text that fits in so many columns. No character is cut in two.
std::string_view end_within(std::string_view text, std::size_t columns);

}  // namespace nnlap
