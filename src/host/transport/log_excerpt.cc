#include "host/transport/log_excerpt.h"

#include <algorithm>
#include <functional>

#include "core/base/text.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostLines = 3;
constexpr std::size_t kMostLineLength = 300;

// What is left of a line without the marks of its severity and of its place in the source.
std::string_view substance(std::string_view line) {
  line = trim(line);
  for (const std::string_view mark : {"└ ", "ERROR:"}) {
    if (line.starts_with(mark)) line = trim(line.substr(mark.size()));
  }
  if (line.starts_with('[') && contains(line, "]")) line = trim(line.substr(line.find(']') + 1));
  return line.substr(0, kMostLineLength);
}

}  // namespace

std::string excerpt_of_log(std::string_view log, std::string_view message) {
  // An engine that speaks through its API has only repeated itself in the log.
  if (contains(message, " says: ")) return {};

  auto lines = tokens(log, "\n");
  const auto is_error = [](std::string_view line) { return contains(lowercase(line), "error"); };
  if (std::ranges::any_of(lines, is_error)) {
    // The first errors are the cause; those after it are its callers giving up.
    std::erase_if(lines, std::not_fn(is_error));
  } else if (lines.size() > kMostLines) {
    lines.erase(lines.begin(), lines.end() - kMostLines);
  }
  std::string excerpt;
  std::size_t count = 0;
  for (const std::string_view line : lines) {
    const std::string_view text = substance(line);
    if (text.empty() || contains(excerpt, text) || ++count > kMostLines) continue;
    excerpt.append("\n").append(text);
  }
  return excerpt;
}

}  // namespace nnlap
