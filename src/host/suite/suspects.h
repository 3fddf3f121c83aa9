#pragma once

#include <span>
#include <vector>

#include "host/history/diff.h"

// Which of a suite's cells are measured again, and what that shows. Pure functions of a diff whose
// new side is `documents`, which has one for each of the suite's cells.
namespace nnlap {

// The cells, in order, that regressed only in time, which noise can do, or that seem slower, which
// noise can leave undecided. One with wrong outputs is never among them, whether or not that is
// new.
std::vector<std::size_t> find_suspects(const Diff& diff, std::span<const Findings> documents);

enum class RepeatVerdict : std::uint8_t {
  kClear,      // Within the limits.
  kInDoubt,    // It seems slower, but has not regressed.
  kRegressed,  // Also if it failed.
  kWrong       // In its outputs or its accuracy.
};

// For each of the documents, whether or not it is a repeat.
std::vector<RepeatVerdict> judge_repeats(const Diff& diff, std::span<const Findings> documents);

}  // namespace nnlap
