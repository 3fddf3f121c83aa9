#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/shared_tensor.h"
#include "core/tensor/tensor_spec.h"

namespace nnlap {

// Values as a .csv or .json file has them. Such a file has no types, and its rows may be one
// tensor's or each a sample, so only a port can tell what it holds.
struct WrittenTensor {
  struct Row {
    std::size_t number = 0;  // For errors.
    Shape shape;
    std::vector<std::string> words;
  };

  std::vector<Row> rows;
  // "line" or "item". Empty if the values are not divided into rows, and the one row is all of it.
  std::string_view row_noun;
};

struct NamedWrittenTensor {
  std::string name;  // Empty if the file gives none.
  WrittenTensor tensor;
};

// A number, or true or false.
bool is_written_value(const std::string& word);

// One tensor if the rows together fit `port`, and otherwise a sample for each row. They fit if they
// differ from its shape only by axes of 1, or by axes that are merged: 28 rows of 28 fit 1x784, but
// 3 rows of 2 do not fit 2x3.
std::vector<HeldTensor> fit_to_port(const WrittenTensor& written, const TensorSpec& port);

}  // namespace nnlap
