#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "host/report/text/table.h"

// What all reports share: the Page that they are written on, numbers with their units (units.h),
// parts of a result in words (phrases.h), escaping (escapes.h), and what many results come to
// (lead.h, digest.h).
//
// A report is a function that takes a Page and results, and adds lines, fields and tables. Nothing
// here prints: a terminal takes the page's text, and an HTML document takes its blocks, so the two
// say the same.
namespace nnlap {

// Whether the descriptor is a terminal, and the user has not turned colour off.
bool takes_colour(int descriptor);

class Page {
 public:
  using Row = Table::Row;

  struct Span {
    std::string text;
    Tone tone = Tone::kPlain;
  };
  struct Line {
    std::vector<Span> spans;
  };
  struct Field {
    std::string label;  // Empty if it goes on from the field above.
    Span value;
    bool is_for_terminal = false;
  };
  using Block = std::variant<Line, Field, Table>;

  explicit Page(bool colour) : colour_(colour) {}

  // Adds to the line that line() will end.
  Page& add(std::string_view text, Tone tone = Tone::kPlain);
  void line(std::string_view text = {}, Tone tone = Tone::kPlain);

  // An indented line with a label in the margin.
  void field(std::string_view label, std::string_view text, Tone tone = Tone::kPlain);
  // The label is on the first; a long list is cut short.
  void fields(std::string_view label, const std::vector<std::string>& lines, std::size_t most);
  // A field that a document leaves out: a chart made of characters, or a word on what was saved.
  void terminal_field(std::string_view label, std::string_view text);

  // A column with nothing under its heading takes no room.
  void table(Table table);
  void table(const std::vector<Row>& rows, std::string_view alignment);

  const std::vector<Block>& blocks() const { return blocks_; }

  // For a terminal. Names come from other people's files, so every control character is shown as
  // an escape rather than obeyed.
  std::string text() const;

 private:
  bool colour_;
  std::vector<Block> blocks_;
  Line unfinished_;
};

}  // namespace nnlap
