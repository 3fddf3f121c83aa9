#include "core/base/text.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace nnlap {
namespace {

// `read` is a from_chars, which takes no plus sign.
template <typename Number>
std::optional<Number> parse_whole(std::string_view text, const auto& read) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = read(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

auto in_base(int base) {
  return [base](auto&&... arguments) { return std::from_chars(arguments..., base); };
}

}  // namespace

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kWhitespace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kWhitespace) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lowered;
}

std::string uppercase(std::string_view text) {
  std::string upper(text);
  std::ranges::transform(upper, upper.begin(),
                         [](unsigned char letter) { return std::toupper(letter); });
  return upper;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::vector<std::string_view> tokens(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> found;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    found.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return found;
}

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::count(tokens(words), word) != 0;
}

std::string shell_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char character : text)
    quoted += character == '\'' ? std::string("'\\''") : std::string(1, character);
  return quoted + "'";
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string on_one_line(std::string_view message) {
  std::string whole;
  for (const std::string_view line : tokens(message, "\n")) {
    if (trim(line).empty()) continue;
    if (!whole.empty()) whole += contains(".,:;", whole.substr(whole.size() - 1)) ? " " : ": ";
    whole += trim(line);
  }
  return whole;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text, in_base(10));
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base) {
  return parse_whole<std::uint64_t>(text, in_base(base));
}

// Android's C++ library has no from_chars for reals.
std::optional<double> parse_real(std::string_view text) {
  const auto number = parse_whole<double>(
      text, [](auto&&... arguments) { return fast_float::from_chars(arguments...); });
  if (!number || (*number != 0 && !std::isinf(*number))) return number;
  // The library rounds a number that is out of range to zero or to infinity.
  const bool has_digits = text.find_first_of("123456789") < text.find_first_of("eE");
  return has_digits ? std::nullopt : number;
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace nnlap
