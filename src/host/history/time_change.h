#pragma once

#include <string>
#include <vector>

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
  TimedPart part = TimedPart::kWhole;
};

// Both sides must have a timing.
TimeChange judge_time(const CellSide& before, const CellSide& after, double threshold);

// Those parts of a generation that both sides have, so that a long prefill hides no slower decode.
std::vector<TimeChange> judge_parts(const CellSide& before, const CellSide& after,
                                    double threshold);

std::string_view name_of(TimedPart part);

}  // namespace nnlap
