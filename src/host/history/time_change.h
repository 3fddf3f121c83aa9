#pragma once

#include <string>

#include "core/stats/paired.h"
#include "host/history/side.h"

// How a cell's time changed between two measurements that were made apart. A pure function;
// docs/regressions.md gives the rules.
namespace nnlap {

struct TimeChange {
  RatioEstimate estimate;  // New over old.
  Verdict verdict = Verdict::kUndecided;
  bool by_mean = false;  // The change depends on the sample, so the medians do not tell it.
  bool regressed = false;
  std::string cause;  // What, other than noise, leaves it undecided.
};

// Both sides must have a timing.
TimeChange judge_time(const CellSide& before, const CellSide& after, double threshold);

}  // namespace nnlap
