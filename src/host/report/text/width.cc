#include "host/report/text/width.h"

#include <utf8proc.h>

namespace nnlap {
namespace {

// Removes the first character, and returns its width.
std::size_t take_character(std::string_view& text) {
  utf8proc_int32_t code_point = 0;
  const utf8proc_ssize_t length = utf8proc_iterate(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code_point);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? utf8proc_charwidth(code_point) : 1;
}

}  // namespace

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += take_character(text);
  return width;
}

std::string_view end_within(std::string_view text, std::size_t columns) {
  for (std::size_t width = display_width(text); width > columns;) width -= take_character(text);
  return text;
}

}  // namespace nnlap
