#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/inputs/sample_names.h"

// The columns of a text file of labels, as people save it. docs/labels.md has the rules.
namespace nnlap {

struct LabelColumn {
  std::string heading;             // In lower case, with only its letters and digits.
  std::vector<std::string> cells;  // By row.
  bool is_index = false;           // As pandas and R write one, under no heading.

  bool is_headed_as_labels() const;
  bool is_headed_as_names() const;
  bool is_numeric() const;  // Most of its cells are.
  bool counts_rows() const;
  std::size_t distinct_cells() const;
};

struct LabelTable {
  std::vector<std::size_t> lines;  // The number of each row's line. There is at least one row.
  std::vector<LabelColumn> columns;
  std::optional<std::size_t> name_column;  // The one that names the samples.
  bool has_header = false;
};

// Without its title, header and comments. `names` is null if the samples are not files.
LabelTable parse_label_table(std::string_view text, const SampleNames* names);

// 3, 3.0 or 3.000e+00.
std::optional<std::int64_t> whole_number_in(std::string_view word);

}  // namespace nnlap
