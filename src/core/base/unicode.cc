#include "core/base/unicode.h"

#include <utf8cpp/utf8.h>

#include "core/base/error.h"

namespace nnlap {

std::string to_utf8(const std::u32string& text) {
  try {
    return utf8::utf32to8(text);
  } catch (const utf8::exception&) {
    throw usage_error("a string is not valid Unicode");
  }
}

std::u32string to_utf32(std::string_view utf8) {
  try {
    return utf8::utf8to32(utf8);
  } catch (const utf8::exception&) {
    throw usage_error("a string is not valid UTF-8");
  }
}

std::string with_breaks_escaped(std::string_view name) {
  std::string escaped;
  for (const char character : name)
    escaped += character == '\n' ? "\\n" : std::string(1, character);
  return escaped;
}

}  // namespace nnlap
