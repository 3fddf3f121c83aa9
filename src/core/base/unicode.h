#pragma once

#include <string>
#include <string_view>

namespace nnlap {

// Each conversion refuses text that is not valid in its encoding.
std::string to_utf8(const std::u32string& text);
std::u32string to_utf32(std::string_view utf8);

// With each line feed as a backslash and an n, for a name within a message of several lines.
std::string with_breaks_escaped(std::string_view name);

}  // namespace nnlap
