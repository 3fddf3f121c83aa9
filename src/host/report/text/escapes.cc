#include "host/report/text/escapes.h"

#include <fmt/format.h>

#include <algorithm>

namespace nnlap {

// fmt's debug form also escapes the two printable characters that it quotes with, so it is given
// only the text between those.
std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of("\"\\"), text.size());
    const std::string quoted = fmt::format("{:?}", text.substr(0, length));
    shown.append(quoted, 1, quoted.size() - 2).append(text.substr(length, 1));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return shown;
}

std::string printable_lines(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of("\n\t"), text.size());
    shown.append(printable(text.substr(0, length))).append(text.substr(length, 1));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return shown;
}

std::string as_markup(std::string_view text) {
  constexpr std::string_view kSpecial = "<>&\"'";
  std::string escaped;
  for (const char character : printable(text)) {
    escaped += kSpecial.find(character) == std::string_view::npos
                   ? std::string(1, character)
                   : fmt::format("&#{};", static_cast<int>(character));
  }
  return escaped;
}

std::string as_markdown(std::string_view text) {
  constexpr std::string_view kSpecial = "\\`*_[]<>|&~#!$@";
  std::string escaped;
  for (const char character : printable(text)) {
    const bool starts_block = escaped.empty() && (character == '-' || character == '+');
    const bool continues_link = character == '/' && escaped.ends_with(':');
    if (starts_block || continues_link || kSpecial.find(character) != std::string_view::npos)
      escaped += '\\';
    escaped += character;
  }
  return escaped;
}

std::string as_csv(std::string_view text) {
  std::string field = printable(text);
  const std::size_t first = field.find_first_not_of(' ');
  if (first != std::string::npos && field.find_first_of("=+-@") == first) field.insert(0, "'");
  // Where the list separator is a semicolon, a formula could otherwise begin after one.
  for (std::size_t at = 0; (at = field.find(';', at)) != std::string::npos;) {
    ++at;
    if (field.find_first_of("=+-@", at) == at) field.insert(at, "'");
  }
  if (field.find_first_of(",\"") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char character : field) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

}  // namespace nnlap
