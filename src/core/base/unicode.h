#pragma once

#include <string>
#include <string_view>

namespace nnlap {

// Each conversion refuses text that is not valid in its encoding.
std::string to_utf8(const std::u32string& text);
std::u32string to_utf32(std::string_view utf8);

}  // namespace nnlap
