#include "host/report/text/page.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "host/report/text/escapes.h"
#include "host/report/text/width.h"

namespace nnlap {
namespace {

constexpr int kLabelWidth = 11;

std::size_t width_of(std::string_view text) { return display_width(printable(text)); }

}  // namespace

bool takes_colour(int descriptor) {
  const char* const off = std::getenv("NO_COLOR");
  return isatty(descriptor) != 0 && (off == nullptr || *off == '\0');
}

Page& Page::add(std::string_view text, Tone tone) {
  constexpr std::array kCodes{"", "1", "2", "32", "33", "1;31"};
  text_ += colour_ && tone != Tone::kPlain && !text.empty()
               ? fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(tone)),
                             printable(text))
               : printable(text);
  return *this;
}

void Page::line(std::string_view text, Tone tone) { add(text, tone).text_ += '\n'; }

void Page::field(std::string_view label, std::string_view text, Tone tone) {
  add(fmt::format("  {:<{}}", label, kLabelWidth), Tone::kFaint).line(text, tone);
}

void Page::fields(std::string_view label, const std::vector<std::string>& lines, std::size_t most) {
  const std::size_t shown = lines.size() > most ? most - 1 : lines.size();
  for (std::size_t i = 0; i < shown; ++i) field(i == 0 ? label : "", lines[i]);
  if (shown < lines.size()) field("", fmt::format("and {} more", lines.size() - shown));
}

void Page::table(const std::vector<Row>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const Row& row : rows) {
    const std::size_t measured = row.size() < widths.size() ? row.size() - 1 : row.size();
    for (std::size_t i = 0; i < measured; ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  for (const Row& row : rows) {
    std::string text;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0 && row[i].empty()) continue;
      const std::string padding(widths[i] - std::min(widths[i], width_of(row[i])), ' ');
      text += "  " + (alignment[i] == 'r' ? padding + row[i] : row[i] + padding);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    line(text, &row == rows.data() ? Tone::kFaint : Tone::kPlain);
  }
}

}  // namespace nnlap
