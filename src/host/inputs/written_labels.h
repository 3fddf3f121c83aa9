#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/notices.h"
#include "core/tensor/tensor.h"

// Pairs the labels of a file with the samples. labels.cc then turns them into classes.
namespace nnlap {

struct LabelledSamples {
  std::vector<std::string> names;  // As Dataset::name_of has them.
  bool are_rows = false;           // Then a file's names cannot stand for them.
  std::int64_t classes = 0;        // The model's.
};

struct WrittenLabels {
  struct Label {
    std::string word;       // A number, or a class's name. A sample's is never empty.
    std::size_t place = 0;  // Its line or item.
  };

  // With those of files that are not among the samples, since they tell of the classes too.
  std::vector<Label> all;
  std::vector<std::size_t> of_sample;  // Indices into `all`.
  bool are_numbers = false;
  std::string_view place_noun = "line";
};

WrittenLabels labels_in_text(std::string_view text, const LabelledSamples& samples,
                             Notices& notices);
WrittenLabels labels_in_array(const TensorView& array, const LabelledSamples& samples,
                              Notices& notices);

}  // namespace nnlap
