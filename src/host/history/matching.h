#pragma once

#include <span>
#include <vector>

#include "host/history/side.h"

// Which of the later cells is which of the earlier ones, though their names may differ a little.
// docs/regressions.md gives the rules.
namespace nnlap {

struct CellMatch {
  const CellSide* before = nullptr;  // Null for a new cell.
  const CellSide* after = nullptr;   // Null for a cell that is missing.
  const CellSide* elsewhere =
      nullptr;  // For a missing cell: a new one that differs only in device.
};

// Every side is in one match.
std::vector<CellMatch> match_cells(std::span<const CellSide* const> before,
                                   std::span<const CellSide> after);

}  // namespace nnlap
