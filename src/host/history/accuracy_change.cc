#include "host/history/accuracy_change.h"

namespace nnlap {

std::optional<AccuracyChange> judge_accuracy(const Result& before, const Result& after,
                                             double max_drop) {
  if (!before.accuracy && !after.accuracy) return std::nullopt;
  if (!before.accuracy) return AccuracyChange{.reason = "the old result has none"};
  if (!after.accuracy) return AccuracyChange{.reason = "the new result has none"};
  AccuracyChange change{difference_between(*before.accuracy, *after.accuracy),
                        std::string(why_incomparable(*before.accuracy, *after.accuracy))};
  if (!change.difference) return change;
  const auto& [value, interval] = change.difference->estimate;
  const bool fell = -value > max_drop + kShareRounding;
  change.regressed = fell && (!interval || interval->high < 0);
  change.may_be_worse = fell && !change.regressed;
  return change;
}

}  // namespace nnlap
