#pragma once

#include "host/result/accuracy_figures.h"
#include "host/result/result.h"

namespace nnlap {

// The least drop in accuracy that counts, unless the user sets another.
inline constexpr double kDefaultMaxDrop = 0.001;

struct AccuracyChange {
  std::optional<AccuracyDifference> difference;  // The new less the old.
  std::string reason;                            // Why there is no difference.
  std::string output;                            // Empty for a figure by labels or by a program.
  double before = 0;
  double after = 0;
  bool regressed = false;
  bool may_be_worse = false;  // It fell past the limit, but its interval reaches zero.
};

// Nothing if neither result has an accuracy. A regression is a drop of more than `max_drop` whose
// interval, if it has one, leaves out zero. If `max_drop` is given, so is an old figure that no new
// one can be set against. Of figures against the original, the output that fares worst is reported.
std::optional<AccuracyChange> judge_accuracy(const Result& before, const Result& after,
                                             std::optional<double> max_drop);

}  // namespace nnlap
