#include "host/report/text/page.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "host/report/text/escapes.h"
#include "host/report/text/width.h"

namespace nnlap {
namespace {

constexpr int kLabelWidth = 11;

std::size_t width_of(std::string_view text) { return display_width(printable(text)); }

class TerminalText {
 public:
  explicit TerminalText(bool colour) : colour_(colour) {}

  void add(std::string_view text, Tone tone) {
    constexpr std::array kCodes{"", "1", "2", "32", "33", "1;31"};
    text_ += colour_ && tone != Tone::kPlain && !text.empty()
                 ? fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(tone)),
                               printable(text))
                 : printable(text);
  }

  void operator()(const Page::Line& line) {
    for (const auto& [text, tone] : line.spans) add(text, tone);
    text_ += '\n';
  }

  void operator()(const Page::Field& field) {
    add(fmt::format("  {:<{}}", field.label, kLabelWidth), Tone::kFaint);
    (*this)(Page::Line{{field.value}});
  }

  void operator()(const Table& table) {
    std::vector<std::size_t> widths(table.alignment.size());
    for (const Table::Row& row : table.rows) {
      const std::size_t measured = row.size() < widths.size() ? row.size() - 1 : row.size();
      for (std::size_t i = 0; i < measured; ++i) widths[i] = std::max(widths[i], width_of(row[i]));
    }
    for (std::size_t number = 0; number < table.rows.size(); ++number) {
      const Table::Row& row = table.rows[number];
      Page::Span line{.tone = number == 0 ? Tone::kFaint : table.tone_of(number)};
      for (std::size_t i = 0; i < row.size(); ++i) {
        const std::string padding(widths[i] - std::min(widths[i], width_of(row[i])), ' ');
        line.text += "  " + (table.alignment[i] == 'r' ? padding + row[i] : row[i] + padding);
      }
      line.text.erase(line.text.find_last_not_of(' ') + 1);
      (*this)(Page::Line{{std::move(line)}});
    }
  }

  std::string take() && { return std::move(text_); }

 private:
  bool colour_;
  std::string text_;
};

}  // namespace

bool takes_colour(int descriptor) {
  const char* const off = std::getenv("NO_COLOR");
  return isatty(descriptor) != 0 && (off == nullptr || *off == '\0');
}

Page& Page::add(std::string_view text, Tone tone) {
  if (!text.empty()) unfinished_.spans.push_back({std::string(text), tone});
  return *this;
}

void Page::line(std::string_view text, Tone tone) {
  add(text, tone);
  blocks_.emplace_back(std::exchange(unfinished_, {}));
}

void Page::field(std::string_view label, std::string_view text, Tone tone) {
  blocks_.emplace_back(Field{std::string(label), {std::string(text), tone}});
}

void Page::terminal_field(std::string_view label, std::string_view text) {
  blocks_.emplace_back(Field{std::string(label), {std::string(text)}, true});
}

void Page::fields(std::string_view label, const std::vector<std::string>& lines, std::size_t most) {
  const std::size_t shown = lines.size() > most ? most - 1 : lines.size();
  for (std::size_t i = 0; i < shown; ++i) field(i == 0 ? label : "", lines[i]);
  if (shown < lines.size()) field("", fmt::format("and {} more", lines.size() - shown));
}

void Page::table(Table table) { blocks_.emplace_back(without_empty_columns(std::move(table))); }

void Page::table(const std::vector<Row>& rows, std::string_view alignment) {
  table({rows, std::string(alignment)});
}

std::string Page::text() const {
  TerminalText terminal(colour_);
  for (const Block& block : blocks_) std::visit(terminal, block);
  for (const auto& [text, tone] : unfinished_.spans) terminal.add(text, tone);
  return std::move(terminal).take();
}

}  // namespace nnlap
