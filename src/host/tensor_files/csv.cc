#include "host/tensor_files/csv.h"

#include <csv.h>

#include <algorithm>
#include <span>

#include "core/base/error.h"
#include "core/base/handle.h"
#include "core/base/limits.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

using Line = WrittenTensor::Row;
using Lines = std::vector<Line>;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kMinusSign = "−";  // Spreadsheets in some languages write it.
constexpr std::string_view kIndexNote =
    "a table's first column has no heading, and was left out as its index";

// numpy.savetxt writes its header and footer so.
bool is_comment(std::string_view text) { return text.starts_with("# ") || text == "#"; }

// Judged by the last line, since a title may hold any character. A comma may be a decimal one, so
// it comes after the others.
char separator_of(std::string_view text, char usual) {
  std::string_view line;
  while (!text.empty() &&
         (line.find_first_of(kDigits) == std::string_view::npos || is_comment(line))) {
    const std::size_t end_of_previous = text.find_last_of("\r\n");
    line = trim(text.substr(end_of_previous + 1));
    text = text.substr(0, end_of_previous == std::string_view::npos ? 0 : end_of_previous);
  }
  for (const char separator : std::string_view("\t;|, ")) {
    const bool is_decimal = separator == ',' && usual == '\t' && std::ranges::count(line, ',') == 1;
    if (line.find(separator) != std::string_view::npos && !is_decimal) return separator;
  }
  return usual;
}

// Hears libcsv's calls, which must not throw through it.
struct CellCollector {
  Lines lines;
  Line current;
  std::size_t line_number = 0;
  std::size_t cells = 0;
  bool skips_empty_cells = false;

  static void on_cell(void* text, std::size_t size, void* collector) {
    auto& self = *static_cast<CellCollector*>(collector);
    if ((size == 0 && self.skips_empty_cells) || ++self.cells > limits::kTableValues.most) return;
    if (self.current.words.empty()) self.current.number = self.line_number;
    self.current.words.emplace_back(std::string_view(static_cast<const char*>(text), size));
  }

  static void on_line_end(int /*terminator*/, void* collector) {
    auto& self = *static_cast<CellCollector*>(collector);
    Line line = std::exchange(self.current, {});
    while (!line.words.empty() && line.words.back().empty()) line.words.pop_back();
    if (!line.words.empty()) self.lines.push_back(std::move(line));
  }
};

Lines split_cells(std::string_view text, char separator) {
  csv_parser state{};
  csv_init(&state, 0);
  const Handle<csv_parser> parser(&state, csv_free);
  csv_set_delim(&state, separator);
  csv_set_blk_size(&state, std::max<std::size_t>(text.size(), 1));  // It would grow by small steps.
  CellCollector collector{.skips_empty_cells = separator == ' '};
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    ++collector.line_number;
    if (csv_parse(&state, line.data(), line.size(), CellCollector::on_cell,
                  CellCollector::on_line_end, &collector) != line.size())
      throw std::bad_alloc();
    limits::kTableValues.require(collector.cells);
  }
  // A sentence may hold a stray quotation mark, but one that swallows the rest is an error.
  csv_set_opts(&state, CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(&state, CellCollector::on_cell, CellCollector::on_line_end, &collector) != 0)
    throw usage_error("a quotation mark is never closed");
  limits::kTableValues.require(collector.cells);
  return std::move(collector.lines);
}

// A line of mistyped or missing values must be refused, and not skipped as a header.
bool could_be_value(const std::string& word) {
  constexpr std::string_view kMissing = "na n/a #n/a null none #div/0! #value! #num! #ref! - ?";
  const std::size_t start = word.find_first_not_of("+-.,'[($\xe2\x88\x92");
  return is_written_value(word) ||
         (start != std::string::npos && contains(kDigits, word.substr(start, 1))) ||
         std::ranges::count(tokens(kMissing), lowercase(word)) != 0;
}

bool is_heading(const Line& line) {
  return is_comment(line.words.front()) || std::ranges::none_of(line.words, could_be_value);
}

bool is_whole_number(std::string_view word) {
  word.remove_prefix(word.starts_with('-') ? 1 : 0);
  return !word.empty() && word.find_first_not_of(kDigits) == std::string_view::npos;
}

// "1,234" but not "0,234" or "1,5".
bool could_be_thousands(std::string_view word) {
  word.remove_prefix(word.starts_with('-') ? 1 : 0);
  const std::size_t comma = word.find(',');
  return comma >= 1 && comma <= 3 && word.size() == comma + 4 && !word.starts_with('0');
}

// Semicolons are what spreadsheets write where the comma is decimal. Under any other separator,
// some value must show that the comma does not mark thousands.
void read_local_spellings(Lines& lines, char separator) {
  std::optional<Error> doubt;
  bool is_decimal = separator == ';';
  bool has_points = false;
  for (Line& line : lines) {
    for (std::string& word : line.words) {
      if (word.starts_with(kMinusSign)) word.replace(0, kMinusSign.size(), "-");
      has_points |= contains(word, ".");
      if (!contains(word, ",")) continue;
      std::string pointed = word;
      std::ranges::replace(pointed, ',', '.');
      if (!is_written_value(pointed)) continue;
      if (!doubt)
        doubt = usage_error("line {}: the comma in '{}' may be decimal, or mark thousands",
                            line.number, word);
      is_decimal |= !could_be_thousands(word);
      word = pointed;
    }
  }
  if (doubt && (has_points || !is_decimal))
    throw doubt->with_hint("save the numbers with decimal points, and no marks for thousands");
}

WrittenTensor finish_lines(Lines lines, char separator, const TensorSpec& port) {
  if (lines.empty()) throw usage_error("it holds no values");
  for (Line& line : lines) {
    line.shape = {std::ssize(line.words)};
    if (port.type != ElementType::kString && std::ranges::count(line.words, "") != 0)
      throw usage_error("line {}: a cell is empty", line.number)
          .with_hint("write a value in it, or nan");
  }
  if (port.type != ElementType::kString) read_local_spellings(lines, separator);
  return {std::move(lines), "line"};
}

// How many columns at the left are empty in every line.
std::ptrdiff_t margin_of(const Lines& lines) {
  std::ptrdiff_t margin = std::ssize(lines.front().words);
  for (const auto& [number, shape, words] : lines) {
    const auto first = std::ranges::find_if(words, [](const auto& word) { return !word.empty(); });
    margin = std::min(margin, first - words.begin());
  }
  return margin;
}

void drop_columns(Lines& lines, std::ptrdiff_t count) {
  for (Line& line : lines)
    line.words.erase(line.words.begin(),
                     line.words.begin() + std::min(count, std::ssize(line.words)));
  std::erase_if(lines, [](const Line& line) { return line.words.empty(); });
}

// Whether the cells are 0, 1, 2 and so on, which pandas writes above columns that have no names.
bool counts_columns(std::span<const std::string> words) {
  std::size_t next = 0;
  return !words.empty() && std::ranges::all_of(words, [&](const std::string& word) {
    return word == std::to_string(next++);
  });
}

// pandas and R leave the cell above their index empty, and pandas names it when it reads it back.
std::ptrdiff_t count_index_columns(const Line& header) {
  const auto first_named = std::ranges::find_if(header.words, [](const std::string& word) {
    return !word.empty() && !word.starts_with("Unnamed: 0");
  });
  const bool is_header = is_heading(header) || counts_columns({first_named, header.words.end()});
  return is_header ? first_named - header.words.begin() : 0;
}

bool first_cells_count_from(std::span<const Line> lines, std::size_t next) {
  return std::ranges::all_of(
      lines, [&](const Line& line) { return line.words.front() == std::to_string(next++); });
}

enum class RowNames : std::uint8_t { kNone, kPossible, kCertain };

// R's write.table puts no cell above its row names, but a title can be one cell short too.
RowNames find_row_names(const Line& header, std::span<const Line> body, char separator) {
  const auto is_one_longer = [&](const Line& line) {
    return line.words.size() == header.words.size() + 1;
  };
  if (is_comment(header.words.front()) || !std::ranges::all_of(body, is_one_longer))
    return RowNames::kNone;
  const bool is_one_cell = header.words.size() == 1;
  if (first_cells_count_from(body, 1)) {
    const bool may_be_title = is_one_cell || (separator == ' ' && body.size() == 1);
    return may_be_title ? RowNames::kPossible : RowNames::kCertain;
  }
  const bool are_names = std::ranges::all_of(body, [&](const Line& line) {
    const std::string& first = line.words.front();
    return !could_be_value(first) || (!is_one_cell && is_whole_number(first));
  });
  return are_names ? RowNames::kPossible : RowNames::kNone;
}

// How many samples the table would give, or 0 if it does not fit.
std::size_t count_samples(const WrittenTensor& written, const TensorSpec& port) {
  try {
    return fit_to_port(written, port).size();
  } catch (const Error&) {
    return 0;
  }
}

bool has_only_whole_numbers(const Line& line) {
  return std::ranges::all_of(line.words, is_whole_number);
}

enum class TableReading : std::uint8_t { kWhole, kPart, kEither };

// Whether the port takes a table whole, or only the part without what may be its header or index.
TableReading reading_for(const WrittenTensor& whole, const WrittenTensor& part,
                         const TensorSpec& port) {
  const std::size_t samples = count_samples(whole, port);
  if (count_samples(part, port) == 0 || (samples == 1 && port.has_fixed_shape()))
    return TableReading::kWhole;
  return samples == 0 ? TableReading::kPart : TableReading::kEither;
}

void settle_row_names(WrittenTensor& written, const TensorSpec& port, Notices& notices) {
  WrittenTensor rest = written;
  drop_columns(rest.rows, 1);
  for (Line& line : rest.rows) line.shape = {std::ssize(line.words)};
  const TableReading reading = reading_for(written, rest, port);
  if (reading == TableReading::kEither) {
    throw usage_error(
        "the header is one cell short, so the first column may be values or row names")
        .with_hint("save it with row.names=FALSE in R; otherwise give every column a heading");
  }
  if (reading == TableReading::kWhole) return;
  notices.note(std::string(kIndexNote));
  written = std::move(rest);
}

// Whether a lone column that starts with 0 just counts, or mixes 2 with 2.5, as pandas never does.
bool is_plain_column(const Lines& lines) {
  const auto whole = std::ranges::count_if(lines, has_only_whole_numbers);
  return first_cells_count_from(lines, 0) || (whole > 1 && whole < std::ssize(lines));
}

// A first line of 0, 1, 2, or of 0 alone, is a header if only the rest fits, and values if the
// port's own shape needs it, or if pandas would have written the rest otherwise.
void settle_column_numbers(WrittenTensor& written, const TensorSpec& port, Notices& notices) {
  const Line& first = written.rows.front();
  if (written.rows.size() < 2 || !counts_columns(first.words)) return;
  if (first.words.size() == 1 &&
      (written.rows[1].words.size() > 1 || is_plain_column(written.rows)))
    return;
  WrittenTensor rest{{written.rows.begin() + 1, written.rows.end()}, written.row_noun};
  const TableReading reading = reading_for(written, rest, port);
  const bool is_unlike_pandas = (is_float(port.type) || port.type == ElementType::kBool) &&
                                std::ranges::all_of(rest.rows, has_only_whole_numbers);
  if (reading == TableReading::kPart) {
    notices.note("a table's first line, which counts its columns, was taken as its header");
    written = std::move(rest);
  } else if (reading == TableReading::kEither && !is_unlike_pandas) {
    throw usage_error("line {} may be values, or the numbers that pandas gives columns",
                      first.number)
        .with_hint(
            "if it is pandas' line, replace it with names or save with header=False; otherwise put "
            "a line of names above it");
  }
}

// One column of 1,5 and 2,25 has no semicolon to tell it from two columns.
void refuse_lone_decimal_column(const Lines& lines, const TensorSpec& port) {
  const auto could_be_one_number = [](const Line& line) {
    return line.words.size() <= 2 && has_only_whole_numbers(line) &&
           (line.words.size() == 1 || !line.words.back().starts_with('-'));
  };
  const auto pair = std::ranges::find(lines, Shape{2}, &Line::shape);
  if (!is_float(port.type) || !port.shape || std::ranges::count(*port.shape, 2) != 0 ||
      lines.size() < 2 || pair == lines.end() || !std::ranges::all_of(lines, could_be_one_number))
    return;
  if (port.has_fixed_shape() && element_count(*port.shape) != 1 &&
      element_count(*port.shape) != std::ssize(lines))
    return;
  throw usage_error("line {}: '{}' may be two values, or one with a decimal comma", pair->number,
                    join(pair->words, ","))
      .with_hint("write the numbers with decimal points");
}

}  // namespace

const WrittenTensor::Row& CsvTable::likely_header() const {
  const auto first_values = std::ranges::find_if_not(rows, is_heading);
  const bool is_told_apart = first_values != rows.begin() && first_values != rows.end();
  return is_told_apart ? *std::prev(first_values) : rows.front();
}

CsvTable parse_csv(std::string_view text, char usual_separator, bool of_strings) {
  constexpr std::string_view kExcelLine = "sep=";
  const bool is_stated =
      text.starts_with(kExcelLine) && text.find_first_of("\r\n") == kExcelLine.size() + 1;
  CsvTable table{.separator = of_strings ? usual_separator : separator_of(text, usual_separator)};
  if (is_stated) {
    table.separator = text[kExcelLine.size()];
    text.remove_prefix(kExcelLine.size() + 1);
  }
  table.rows = split_cells(text, table.separator);
  if (table.rows.empty()) throw usage_error("it holds no values");
  return table;
}

WrittenTensor column_of(const CsvTable& table, std::size_t column, const TensorSpec& port) {
  const Line& header = table.likely_header();
  Lines cells;
  const auto body = std::span(table.rows).subspan(&header - table.rows.data() + 1);
  const bool has_row_names = find_row_names(header, body, table.separator) == RowNames::kCertain;
  if (has_row_names) ++column;
  for (const Line& line : body) {
    if (!has_row_names && line.words.size() > header.words.size()) {
      throw usage_error("line {} has {} cells, but the header has {}", line.number,
                        line.words.size(), header.words.size())
          .with_hint("put quotation marks around a value that holds a comma");
    }
    cells.push_back({line.number, {}, {column < line.words.size() ? line.words[column] : ""}});
  }
  return finish_lines(std::move(cells), table.separator, port);
}

WrittenTensor values_of(CsvTable table, const TensorSpec& port, Notices& notices) {
  Lines& lines = table.rows;
  if (port.type == ElementType::kString)
    return finish_lines(std::move(lines), table.separator, port);

  drop_columns(lines, margin_of(lines));
  auto body = std::ranges::find_if_not(lines, is_heading);
  if (body == lines.end())
    body = lines.begin() + (lines.size() > 1 ? 1 : 0);  // For the error to quote.
  if (std::next(body) != lines.end() && count_index_columns(*body) > 0) ++body;
  const std::optional<Line> header =
      body == lines.begin() ? std::nullopt : std::optional(*std::prev(body));
  lines.erase(lines.begin(), body);
  std::erase_if(lines, [](const Line& line) { return is_comment(line.words.front()); });
  const RowNames names = header ? find_row_names(*header, lines, table.separator) : RowNames::kNone;
  const std::ptrdiff_t index_columns =
      (header ? count_index_columns(*header) : 0) + (names == RowNames::kCertain ? 1 : 0);
  if (index_columns > 0) {
    drop_columns(lines, index_columns);
    notices.note(std::string(kIndexNote));
  }
  WrittenTensor written = finish_lines(std::move(lines), table.separator, port);
  if (table.separator == ',') refuse_lone_decimal_column(written.rows, port);
  if (names == RowNames::kPossible && index_columns == 0) settle_row_names(written, port, notices);
  if (!header) settle_column_numbers(written, port, notices);
  return written;
}

}  // namespace nnlap
