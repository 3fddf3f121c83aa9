#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What all reports share: the Page that terminal reports are written on, numbers with their units
// (units.h), parts of a result in words (phrases.h), escaping (escapes.h), and the conclusions and
// tables of many results (digest.h).
//
// A report is a function that takes a Page and results, and adds lines, fields and tables. Nothing
// here prints: the caller takes the page's text.
namespace nnlap {

enum class Tone : std::uint8_t { kPlain, kStrong, kFaint, kGood, kCaution, kBad };

// Whether the descriptor is a terminal, and the user has not turned colour off.
bool takes_colour(int descriptor);

// Builds text for a terminal. Names come from other people's files, so every control character in
// what it is given is shown as an escape rather than obeyed.
class Page {
 public:
  using Row = std::vector<std::string>;

  explicit Page(bool colour) : colour_(colour) {}

  Page& add(std::string_view text, Tone tone = Tone::kPlain);
  void line(std::string_view text = {}, Tone tone = Tone::kPlain);

  // An indented line with a label in the margin.
  void field(std::string_view label, std::string_view text, Tone tone = Tone::kPlain);
  // The label is on the first; a long list is cut short.
  void fields(std::string_view label, const std::vector<std::string>& lines, std::size_t most);

  // `alignment` has an 'l' or an 'r' for each column. The first row is the heading. A short row's
  // last cell runs on to the right. A column with nothing in it takes no room.
  void table(const std::vector<Row>& rows, std::string_view alignment);

  const std::string& text() const { return text_; }

 private:
  bool colour_;
  std::string text_;
};

}  // namespace nnlap
