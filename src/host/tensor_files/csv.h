#pragma once

#include "core/base/notices.h"
#include "host/tensor_files/written_tensor.h"

// Tables, as spreadsheets, pandas and numpy.savetxt write them. docs/tensors.md has the rules.
namespace nnlap {

// The cells of a table's lines, but for empty lines and the empty cells that end a line.
struct CsvTable {
  std::vector<WrittenTensor::Row> rows;
  char separator = ',';

  // The last of the first lines that hold no number, or else the first line.
  const WrittenTensor::Row& likely_header() const;
};

// Sentences hold every separator, so a table `of_strings` keeps to `usual_separator`.
CsvTable parse_csv(std::string_view text, char usual_separator, bool of_strings);

// The cells of one column, below the header.
WrittenTensor column_of(const CsvTable& table, std::size_t column, const TensorSpec& port);

// All the table's values, without its header and index. Throws where it could be read in two ways.
WrittenTensor values_of(CsvTable table, const TensorSpec& port, Notices& notices);

}  // namespace nnlap
