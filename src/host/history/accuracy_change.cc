#include "host/history/accuracy_change.h"

#include <algorithm>
#include <tuple>

namespace nnlap {
namespace {

AccuracyChange change_between(const Accuracy& before, const Accuracy& after, double max_drop) {
  AccuracyChange change{.difference = difference_between(before, after),
                        .reason = std::string(why_incomparable(before, after)),
                        .before = before.estimate.value,
                        .after = after.estimate.value};
  if (!change.difference) return change;
  const auto& [value, interval] = change.difference->estimate;
  const bool fell = -value > max_drop + kShareRounding;
  change.regressed = fell && (!interval || interval->high < 0);
  change.may_be_worse = fell && !change.regressed;
  return change;
}

bool is_by_output(const Accuracy& accuracy) {
  return accuracy.metric > AccuracyMetric::kScore && !accuracy.outputs.empty();
}

// Only the principal output has each sample's score.
Accuracy accuracy_of(const OutputAccuracy& output, const Accuracy& all) {
  if (output.name == all.output) return all;
  return {.metric = output.metric,
          .output = output.name,
          .estimate = output.estimate,
          .n = all.n,
          .samples_hash = all.samples_hash};
}

AccuracyChange change_in(const OutputAccuracy& output, const Accuracy& before,
                         const Accuracy& after, double max_drop) {
  const auto match = std::ranges::find(after.outputs, output.name, &OutputAccuracy::name);
  if (match == after.outputs.end()) return {.reason = "the figures are of different outputs"};
  AccuracyChange change =
      change_between(accuracy_of(output, before), accuracy_of(*match, after), max_drop);
  change.output = output.name;
  return change;
}

auto gravity_of(const AccuracyChange& change) {
  return std::tuple(change.regressed, change.may_be_worse, !change.difference,
                    change.difference ? -change.difference->estimate.value : 0);
}

}  // namespace

std::optional<AccuracyChange> judge_accuracy(const Result& before, const Result& after,
                                             std::optional<double> max_drop) {
  if (!before.accuracy && !after.accuracy) return std::nullopt;
  if (!before.accuracy) return AccuracyChange{.reason = "the old result has none"};
  const double most = max_drop.value_or(kDefaultMaxDrop);
  std::vector<AccuracyChange> changes;
  if (!after.accuracy) {
    changes.push_back({.reason = "the new result has none"});
  } else if (is_by_output(*before.accuracy) && is_by_output(*after.accuracy)) {
    for (const OutputAccuracy& output : before.accuracy->outputs)
      changes.push_back(change_in(output, *before.accuracy, *after.accuracy, most));
  } else {
    changes.push_back(change_between(*before.accuracy, *after.accuracy, most));
  }
  for (AccuracyChange& change : changes) change.regressed |= max_drop && !change.difference;
  return std::ranges::max(changes, {}, gravity_of);
}

}  // namespace nnlap
