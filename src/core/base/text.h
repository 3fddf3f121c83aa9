#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nnlap {

inline constexpr std::string_view kWhitespace = " \t\r\n";

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string uppercase(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Keeps empty pieces, so that "1,,2" can be refused.
std::vector<std::string_view> split(std::string_view text, char separator);

// The non-empty runs between any of `separators`.
std::vector<std::string_view> tokens(std::string_view text,
                                     std::string_view separators = kWhitespace);

// Whether `word` is one of `words`, which have spaces between them.
bool is_among(std::string_view word, std::string_view words);

// One word for a POSIX shell, whatever it holds.
std::string shell_quoted(std::string_view text);

std::string join(std::span<const std::string> pieces, std::string_view separator = ", ");

// For a table: a message whose lines lead from what failed to its cause, with none left out.
std::string on_one_line(std::string_view message);

// The parsers take the whole of `text` or nothing: "1.9" and "12px" are not integers.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base = 10);
std::optional<double> parse_real(std::string_view text);

// "1 thread", "2 threads".
std::string count_of(std::int64_t count, std::string_view noun);

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace nnlap
