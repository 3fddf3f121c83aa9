#pragma once

#include <string>
#include <vector>

#include "host/inputs/dataset.h"

namespace nnlap {

// How the user laid a dataset's samples out, which labels and expected outputs must follow.
struct SampleLayout {
  bool are_rows = false;                   // Of a table or a text, and not a file each.
  std::vector<std::string> class_folders;  // With those that are empty.
  std::vector<std::size_t> held;           // The samples that are InputSet::samples.
};

// A dataset of the user's own files.
class LaidOutDataset : public Dataset {
 public:
  virtual SampleLayout layout() const = 0;
};

inline SampleLayout layout_of(const Dataset& samples) {
  const auto* const laid_out = dynamic_cast<const LaidOutDataset*>(&samples);
  return laid_out != nullptr ? laid_out->layout() : SampleLayout{};
}

}  // namespace nnlap
