#include "host/inputs/label_table.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <unordered_set>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "host/tensor_files/csv.h"

namespace nnlap {
namespace {

using LabelRow = WrittenTensor::Row;
using LabelRows = std::vector<LabelRow>;

constexpr limits::Limit kLabelCells{20'000'000, "cells in a table of labels"};

constexpr std::string_view kLabelWords = "label class target category truth";
constexpr std::string_view kLabelHeadings = "y ytrue gt cls";
constexpr std::string_view kNameWords = "file image img path";
constexpr std::string_view kNameHeadings = "id name sample index idx";

std::optional<double> number_in(std::string_view word) {
  std::string pointed(trim(word));
  std::ranges::replace(pointed, ',', '.');
  if (pointed.starts_with('+')) pointed.erase(0, 1);
  const std::optional<double> number = parse_real(pointed);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

bool is_number(const std::string& word) { return number_in(word).has_value(); }

std::string heading_from(std::string_view cell) {
  std::string heading = lowercase(cell);
  std::erase_if(heading, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  return heading;
}

bool heading_is(const std::string& heading, std::string_view parts, std::string_view wholes) {
  return std::ranges::count(tokens(wholes), heading) != 0 ||
         std::ranges::any_of(tokens(parts), [&](auto part) { return contains(heading, part); });
}

bool is_index_heading(const std::string& cell) {
  return cell.empty() || cell.starts_with("Unnamed: 0");
}

bool is_remark(std::string_view line) { return line.starts_with("# ") || line == "#"; }

// The first that most lines have. Names may hold any of them, but seldom do all.
std::optional<char> label_separator_of(std::string_view text) {
  constexpr std::size_t kTellingBytes = 1U << 16U;
  auto lines = tokens(text.substr(text.size() - std::min(text.size(), kTellingBytes)), "\r\n");
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty() || is_remark(line); });
  for (const char separator : std::string_view("\t;|,")) {
    const auto has_it = [&](std::string_view line) { return contains(line, {&separator, 1}); };
    if (std::ranges::count_if(lines, has_it) * 2 > std::ssize(lines)) return separator;
  }
  return std::nullopt;
}

LabelRows label_rows_of(std::string_view text, char separator) {
  LabelRows rows = parse_csv(text, separator, true).rows;
  std::erase_if(rows, [](const LabelRow& row) { return is_remark(row.words.front()); });
  if (rows.empty()) throw usage_error("it holds no labels");
  return rows;
}

// For names that hold spaces: at each line's first space, or at its last.
LabelRows divided_once(LabelRows rows, bool at_first) {
  for (LabelRow& row : rows) {
    const std::string line = join(row.words, " ");
    const std::size_t space = at_first ? line.find(' ') : line.rfind(' ');
    if (space == std::string::npos) continue;
    row.words = {std::string(trim(line.substr(0, space))), std::string(trim(line.substr(space)))};
  }
  return rows;
}

bool is_named_row(const LabelRow& row, const SampleNames* names) {
  return std::ranges::any_of(row.words, [&](const std::string& cell) {
    return !is_number(cell) && names != nullptr && names->find(cell);
  });
}

// A class may be named "target" too, but then it comes again.
bool has_known_heading(const LabelRow& row, std::span<const LabelRow> below) {
  if (std::ranges::any_of(row.words, is_number)) return false;
  for (std::size_t i = 0; i < row.words.size(); ++i) {
    const std::string& cell = row.words[i];
    if (without_extension(cell) != cell) return false;
    const LabelColumn column{heading_from(cell)};
    const auto repeats = [&](const LabelRow& other) {
      return i < other.words.size() && other.words[i] == cell;
    };
    if ((column.is_headed_as_labels() || column.is_headed_as_names()) &&
        std::ranges::none_of(below, repeats))
      return true;
  }
  return false;
}

// How many rows at the top are a title or the header, which is the last of them.
std::size_t count_top_rows(const LabelRows& rows, const SampleNames* names) {
  constexpr std::size_t kMostTopRows = 10;
  const LabelRow& typical = rows[rows.size() / 2];
  const bool has_numbers = std::ranges::any_of(typical.words, is_number);
  std::size_t count = 0;
  for (; count < std::min(kMostTopRows, rows.size() - 1); ++count) {
    const LabelRow& row = rows[count];
    if (is_named_row(row, names)) break;
    if (is_index_heading(row.words.front()) && !typical.words.front().empty()) return count + 1;
    const bool is_wide = row.words.size() + 1 >= typical.words.size() &&
                         (row.words.size() > 1 || typical.words.size() == 1);
    if (is_wide && has_known_heading(row, std::span(rows).subspan(count + 1))) return count + 1;
    const bool is_title = row.words.size() == 1 && typical.words.size() > 1;
    const bool is_words = has_numbers && std::ranges::none_of(row.words, is_number);
    if (!is_title && !is_words) break;
  }
  return count;
}

void add_headings(const LabelRow& header, LabelTable& table) {
  // R's write.table puts no cell above its row names.
  const std::size_t width = table.columns.size();
  const std::size_t shift = header.words.size() + 1 == width && width > 2 ? 1 : 0;
  if (header.words.size() + shift < width && header.words.size() == 1) return;  // A title.
  table.has_header = true;
  table.columns.front().is_index = shift == 1;
  for (std::size_t i = 0; i < header.words.size() && i + shift < width; ++i) {
    table.columns[i + shift].heading = heading_from(header.words[i]);
    table.columns[i + shift].is_index = is_index_heading(header.words[i]) && i + 1 < width;
  }
}

LabelTable table_of(LabelRows rows, const SampleNames* names) {
  const std::size_t top = count_top_rows(rows, names);
  const auto body = std::span(rows).subspan(top);
  std::size_t width = 0;
  for (const LabelRow& row : body) width = std::max(width, row.words.size());
  kLabelCells.require(width * body.size());
  LabelTable table{.columns = std::vector<LabelColumn>(width)};
  for (LabelRow& row : body) {
    table.lines.push_back(row.number);
    row.words.resize(width);
    for (std::size_t i = 0; i < width; ++i) table.columns[i].cells.emplace_back(trim(row.words[i]));
  }
  if (top > 0) add_headings(rows[top - 1], table);
  // A label that is missing from every row must be refused, and not found in another column.
  std::erase_if(table.columns, [&](const LabelColumn& column) {
    return !column.is_headed_as_labels() && std::ranges::all_of(column.cells, &std::string::empty);
  });
  if (table.columns.empty()) throw usage_error("it holds no labels");
  return table;
}

// How well a column names the samples; 0 if it does not. Where those are 0.png, 1.png and so on,
// labels match too, but they repeat.
std::size_t naming_score(const LabelColumn& column, const SampleNames& names) {
  const bool is_numeric = column.is_numeric();
  if (is_numeric && (column.is_index || column.is_headed_as_labels() ||
                     column.distinct_cells() * 2 <= column.cells.size()))
    return 0;
  std::unordered_set<std::string_view> seen;
  std::size_t score = 0;
  for (const std::string& cell : column.cells) {
    const auto match = names.find(cell);
    if (match && seen.insert(cell).second)
      score += (is_numeric ? 2 : 4) + (match->has_extension ? 1 : 0);
  }
  return score + (score > 0 && column.is_headed_as_names() ? 1 : 0);
}

// Sets the table's name column, and returns its score.
std::size_t find_name_column(LabelTable& table, const SampleNames* names) {
  std::size_t best = 0;
  for (std::size_t i = 0; names != nullptr && i < table.columns.size(); ++i) {
    const LabelColumn& column = table.columns[i];
    if (table.columns.size() == 1 && (column.is_numeric() || column.is_headed_as_labels())) break;
    if (const std::size_t score = naming_score(column, *names); score > best) {
      best = score;
      table.name_column = i;
    }
  }
  return best;
}

// Both the names of files and those of classes may hold spaces.
LabelTable parse_spaced(std::string_view text, const SampleNames* names) {
  enum class Division : std::uint8_t { kAtLastSpace, kAtFirstSpace, kAtEachSpace };
  using enum Division;
  std::optional<LabelTable> best;
  std::size_t best_score = 0;
  // The text is parsed anew for each, since its rows take many times its memory.
  for (const Division division : {kAtLastSpace, kAtFirstSpace, kAtEachSpace}) {
    LabelRows rows = label_rows_of(text, ' ');
    if (division != kAtEachSpace) rows = divided_once(std::move(rows), division == kAtFirstSpace);
    LabelTable table = table_of(std::move(rows), names);
    const std::size_t score = find_name_column(table, names);
    // A column for each word is better only if it sets numbers apart from other words.
    const bool is_finer = table.columns.size() > 2 &&
                          std::ranges::none_of(table.columns, [](const LabelColumn& column) {
                            return std::ranges::count(column.cells, "") != 0;
                          });
    if (score > best_score || (score == best_score && score > 0 && is_finer)) {
      best = std::move(table);
      best_score = score;
    }
  }
  if (best) return *std::move(best);
  const LabelRows words = label_rows_of(text, ' ');
  const LabelRow& typical = words[words.size() / 2];
  const bool has_columns = is_number(typical.words.front()) || is_number(typical.words.back());
  return table_of(has_columns ? words : label_rows_of(text, '\t'), names);
}

}  // namespace

bool LabelColumn::is_headed_as_labels() const {
  return heading_is(heading, kLabelWords, kLabelHeadings);
}

bool LabelColumn::is_headed_as_names() const {
  return !is_headed_as_labels() && heading_is(heading, kNameWords, kNameHeadings);
}

bool LabelColumn::is_numeric() const {
  return std::ranges::count_if(cells, is_number) * 2 > std::ssize(cells);
}

bool LabelColumn::counts_rows() const {
  std::int64_t next = whole_number_in(cells.front()) == 1 ? 1 : 0;
  return std::ranges::all_of(
      cells, [&](const std::string& cell) { return whole_number_in(cell) == next++; });
}

std::size_t LabelColumn::distinct_cells() const {
  return std::unordered_set<std::string_view>(cells.begin(), cells.end()).size();
}

LabelTable parse_label_table(std::string_view text, const SampleNames* names) {
  if (trim(text).empty()) throw usage_error("it holds no labels");
  const std::optional<char> separator = label_separator_of(text);
  if (!separator) return parse_spaced(text, names);
  LabelTable table = table_of(label_rows_of(text, *separator), names);
  find_name_column(table, names);
  return table;
}

std::optional<std::int64_t> whole_number_in(std::string_view word) {
  constexpr double kLargest = 1e15;
  // 1,000 may be a thousand or one.
  const bool may_be_thousands = word.size() > 4 && word.find(',') == word.size() - 4;
  const std::optional<double> number = may_be_thousands ? std::nullopt : number_in(word);
  if (!number || std::abs(*number) > kLargest || std::trunc(*number) != *number)
    return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

}  // namespace nnlap
