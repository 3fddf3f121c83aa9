#pragma once

#include <functional>
#include <span>

#include "host/history/diff.h"
#include "host/suite/dispatch.h"

// Measures again the cells that seem slower than they were, since one slow measurement may be the
// machine's doing. docs/suites.md gives the rules.
//
// One measurement stands for each cell, and it is the cell's result.json. So a diff of the folder
// afterwards gives the suite's own verdict.
namespace nnlap {

struct OldResults {
  std::vector<Findings> documents;
  DiffRules rules;
};

// Hears of each repeat as it ends.
using RepeatListener = std::function<void(const Cell&, const Findings&, CellEnd)>;

// All of `cells` must have results in the store. One that the store has rechecked before is left
// alone, and no finished try is repeated, so that resuming cannot try until it passes. Ctrl-C
// throws.
void recheck_suspects(std::span<const Cell> cells, const OldResults& baseline, CellStore& store,
                      std::size_t jobs, const RepeatListener& on_end);

}  // namespace nnlap
