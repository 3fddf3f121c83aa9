#pragma once

#include <string>
#include <vector>

#include "host/history/documents.h"
#include "host/history/side.h"

// A night is one round of a job that measures the same cells again and again, however often it
// runs. docs/history.md says which results make one.
namespace nnlap {

// Fewer make no trend.
inline constexpr std::size_t kFewestNights = 3;

struct Night {
  std::string name;  // Its folder's, or its day.
  std::string day;   // "2027-01-31"; empty if it is not known.
  std::vector<CellSide> cells;
  // For each cell, the name of its folder in a suite, or empty. A cell that died before it could
  // tell its shapes or its backend still has that.
  std::vector<std::string> folders;
};

// The oldest first. Empty unless the results are a history: most of them are of cells that were
// measured on enough nights. The nights point into `stored`.
std::vector<Night> sort_into_nights(const StoredResults& stored);

}  // namespace nnlap
