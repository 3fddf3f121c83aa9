#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/history/cells.h"

namespace nnlap {

// Names for cells that are shown together, without what they all share.
struct CellLabels {
  std::vector<CellName> labels;
  std::string shared;  // "All on litert:xnnpack, adb.", or empty.
};

// A label always has the model. It has the shapes only where the model has several.
CellLabels label_cells(std::span<const CellName> cells);

}  // namespace nnlap
