#pragma once

#include <string>
#include <string_view>

// Names come from other people's files. Each of these keeps one text, whatever it holds.

namespace nnlap {

// With control characters and broken UTF-8 shown as escapes.
std::string printable(std::string_view text);

// The same, but for line breaks and tabs: for what an engine prints.
std::string printable_lines(std::string_view text);

// For HTML and XML, in an element or in a quoted attribute.
std::string as_markup(std::string_view text);

std::string as_markdown(std::string_view text);

// One field, which no spreadsheet takes for a formula.
std::string as_csv(std::string_view text);

}  // namespace nnlap
