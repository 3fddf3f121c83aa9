#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/history/diff.h"
#include "host/report/text/table.h"

// A diff in words, for the terminal, Markdown, JUnit and the page.
namespace nnlap {

// Why some cells that did not regress are not plainly fine.
struct DiffDoubt {
  std::string_view what;  // Follows a count, as in "2 with wrong outputs".
  std::vector<const CellDiff*> cells;
};

std::vector<DiffDoubt> doubts_of(const Diff& diff);

// How many cells regressed, and the doubts.
std::string diff_headline(const Diff& diff);

// A row for each cell, in order. A generation's parts each have a row under their cell's.
Table diff_table(const Diff& diff);

// "it takes 1.31× (1.29 to 1.33) the time".
std::string explain(const CellDiff& cell, const Regression& regression);

// Each regression, and then what bears on the cell's verdict.
std::vector<std::string> findings_of(const CellDiff& cell);

// Each side's warnings and what was not compared: once each, with where it holds.
std::vector<std::string> warnings_of(std::span<const CellDiff> cells);

// Each once, with where it holds.
std::vector<std::string> other_changes(const Diff& diff);

// "engine version: 2.4.1 → 2.5.0".
std::string change_text(const Change& change);

// "1.20 ms", "830/s", "failed" or "none".
std::string time_of_side(const CellDiff& cell, const std::optional<CellSide>& side);

// "decode: ", or nothing for a whole run.
std::string prefix_of(TimedPart part);

}  // namespace nnlap
