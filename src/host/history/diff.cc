#include "host/history/diff.h"

#include <fnmatch.h>

#include <algorithm>
#include <functional>
#include <map>

#include "core/base/error.h"
#include "host/history/generation_change.h"
#include "host/history/matching.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostBlamedOperators = 5;
constexpr double kLeastBlamedShare = 0.05;

using Kind = Regression::Kind;

std::vector<CellDiff> pair_cells(std::span<const Findings> before,
                                 std::span<const Findings> after) {
  const std::vector<CellSide> earlier = sides_of(cells_of(name_results(before)));
  const std::vector<CellSide> later = sides_of(cells_of(name_results(after)));
  if (later.empty()) throw usage_error("there are no new results");
  std::vector<const CellSide*> known;
  for (const CellSide& side : earlier) known.push_back(&side);
  std::vector<CellDiff> pairs;
  for (const auto& [old_side, new_side, elsewhere] : match_cells(known, later)) {
    CellDiff& pair = pairs.emplace_back((new_side != nullptr ? new_side : old_side)->cell());
    if (old_side != nullptr) pair.before = *old_side;
    if (new_side != nullptr) pair.after = *new_side;
    if (elsewhere != nullptr)
      pair.changes = {{"device", pair.cell.device, elsewhere->cell().device}};
  }
  return pairs;
}

std::vector<OperatorChange> blame_operators(const CellSide& before, const CellSide& after) {
  if (before.operators().empty() || after.operators().empty()) return {};
  std::map<std::pair<std::string, std::string>, double> increases;
  for (const OperatorTime& op : after.operators()) increases[{op.name, op.type}] += op.time;
  for (const OperatorTime& op : before.operators()) increases[{op.name, op.type}] -= op.time;
  double added = 0;
  for (const auto& [key, increase] : increases) added += std::max(increase, 0.0);

  std::vector<OperatorChange> blamed;
  for (const auto& [key, increase] : increases) {
    if (increase > 0 && increase >= kLeastBlamedShare * added)
      blamed.push_back({key.first, key.second, increase, increase / added});
  }
  std::ranges::stable_sort(blamed, std::greater(), &OperatorChange::increase);
  blamed.resize(std::min(blamed.size(), kMostBlamedOperators));
  return blamed;
}

// A cell that is new has no faults to be excused by.
void judge_outputs(CellDiff& diff, const DiffRules& rules) {
  const Result none;
  const Result& before = diff.before ? diff.before->result() : none;
  const Result& after = diff.after->result();
  if (before.timing) diff.outputs = judge_output_change(*diff.before, *diff.after);
  const OutputChange change = diff.outputs.value_or(OutputChange{});
  const auto differs = [](const Result& result) {
    return result.check.status == Agreement::kDiffers;
  };
  const auto misses = [](const Result& result) {
    return result.expectation && !result.expectation->met();
  };
  // Outputs that were wrong, and now pass, had to change.
  const bool mended = before.has_wrong_outputs() && !after.has_wrong_outputs() &&
                      (after.check.status == Agreement::kPass || after.expectation);
  if ((differs(after) && !differs(before)) || (misses(after) && !misses(before)) ||
      (change.kind == OutputChange::Kind::kChanged && !change.is_better && !rules.accept_outputs &&
       !mended))
    diff.regressions.push_back({Kind::kOutputs});
  const bool had_nan = diff.before && diff.before->has_warning(WarningCode::kNan);
  if (change.more_nan || (diff.after->has_warning(WarningCode::kNan) && !had_nan))
    diff.regressions.push_back({Kind::kNan});
}

// Metrics that name the same regression, as the two kinds of memory do, make one regression.
void judge_figures(CellDiff& diff, double threshold) {
  std::map<std::string_view, std::vector<const Metric*>> worse;
  for (const Metric& metric : all_metrics()) {
    if (diff.before->is_inflated(metric) || diff.after->is_inflated(metric)) continue;
    const auto before = diff.before->figure(metric);
    const auto after = diff.after->figure(metric);
    if (before && after && metric.has_regressed(*before, *after, threshold))
      worse[metric.regression].push_back(&metric);
  }
  for (auto& [name, figures] : worse)
    diff.regressions.push_back({Kind::kFigures, std::move(figures)});
}

// Follows the judging of outputs and accuracy, so any regression so far is one of those.
void judge_times(CellDiff& diff, double threshold) {
  const CellSide& before = *diff.before;
  const CellSide& after = *diff.after;
  const bool is_spoilt = after.result().has_wrong_outputs() || !diff.regressions.empty();
  const auto withhold_gain = [&](TimeChange& time) {
    if (time.verdict != Verdict::kFaster || !is_spoilt) return;
    time.verdict = Verdict::kUndecided;
    time.cause = "the new outputs are wrong or changed, so their time is no gain";
  };
  withhold_gain(diff.time.emplace(judge_time(before, after, threshold)));
  diff.parts = judge_parts(before, after, threshold);
  for (TimeChange& time : diff.parts) {
    withhold_gain(time);
    if (time.regressed)
      diff.regressions.push_back(
          {time.part == TimedPart::kPrefill ? Kind::kPrefill : Kind::kDecode});
  }
  if (diff.time->regressed && std::ranges::none_of(diff.parts, &TimeChange::regressed)) {
    diff.regressions.push_back({Kind::kLatency});
    diff.operators = blame_operators(before, after);
  }
}

// Follows judge_outputs.
void judge_pair(CellDiff& diff, const DiffRules& rules) {
  const CellSide& before = *diff.before;
  const CellSide& after = *diff.after;
  const double threshold = rules.threshold;
  diff.accuracy = judge_accuracy(before.result(), after.result(), rules.max_drop);
  if (diff.accuracy && diff.accuracy->regressed) diff.regressions.push_back({Kind::kAccuracy});
  judge_times(diff, threshold);
  judge_figures(diff, threshold);

  diff.changes = list_changes(before, after);
  if (before.result().generation && after.result().generation) {
    std::ranges::move(list_generation_changes(before.result(), after.result()),
                      std::back_inserter(diff.changes));
  }
}

void judge(CellDiff& diff, const DiffRules& rules) {
  const auto has_status = [](const std::optional<CellSide>& side, Status status) {
    return side && side->result().status == status;
  };
  const bool was_timed = diff.before && diff.before->times();
  if (has_status(diff.after, Status::kOk) && diff.after->times()) {
    judge_outputs(diff, rules);
    if (was_timed) judge_pair(diff, rules);
  } else if (has_status(diff.after, Status::kFailed) && !has_status(diff.before, Status::kFailed)) {
    diff.regressions.push_back({Kind::kFailed});
  } else if (was_timed) {
    diff.regressions.push_back({Kind::kMissing});
  }
}

// What did not run has not kept to its budget.
void judge_budget(CellDiff& diff, std::optional<double> budget, std::string_view metric,
                  Kind kind) {
  if (!budget || !diff.after) return;
  const auto figure = diff.after->figure(metric_named(metric));
  if (figure ? *figure > *budget : diff.regressions.empty()) diff.regressions.push_back({kind});
}

void apply_budgets(std::span<const CellBudget> budgets, std::optional<double> CellDiff::* limit,
                   std::vector<CellDiff>& cells) {
  for (const auto& [pattern, most] : budgets) {
    bool matched = false;
    for (CellDiff& diff : cells) {
      if (!fits_pattern(pattern, diff.cell.model)) continue;
      diff.*limit = std::min(most, (diff.*limit).value_or(most));
      matched = true;
    }
    if (!matched) throw usage_error("the budget for '{}' matches no model", pattern);
  }
}

bool has_accuracy(std::span<const Findings> documents) {
  return std::ranges::any_of(documents, [](const Findings& document) {
    return std::ranges::any_of(document.results,
                               [](const Result& result) { return result.accuracy.has_value(); });
  });
}

}  // namespace

bool fits_pattern(const std::string& pattern, const std::string& model) {
  return model == pattern || fnmatch(pattern.c_str(), model.c_str(), 0) == 0;
}

const TimeChange& CellDiff::most_grown() const {
  const TimeChange* most = &*time;
  for (const TimeChange& part : parts) {
    if (part.estimate.ratio > most->estimate.ratio) most = &part;
  }
  return *most;
}

bool CellDiff::seems_slower(double threshold) const {
  return time && most_grown().estimate.ratio > 1 + threshold;
}

std::int64_t Diff::count_regressed() const {
  return std::ranges::count_if(cells,
                               [](const CellDiff& cell) { return !cell.regressions.empty(); });
}

void require_a_timing(std::span<const Findings> before) {
  const auto has_timed_cell = [](const Findings& document) {
    return std::ranges::any_of(cell_results(document),
                               [](const Result& result) { return result.timing.has_value(); });
  };
  if (std::ranges::none_of(before, has_timed_cell))
    throw usage_error("the old results have no timing, so nothing could regress");
}

Diff diff_results(std::span<const Findings> before, std::span<const Findings> after,
                  const DiffRules& rules) {
  require_a_timing(before);
  Diff diff{rules.threshold, pair_cells(before, after)};
  apply_budgets(rules.latency_budgets, &CellDiff::latency_budget, diff.cells);
  apply_budgets(rules.memory_budgets, &CellDiff::memory_budget, diff.cells);
  for (CellDiff& cell : diff.cells) {
    judge(cell, rules);
    judge_budget(cell, cell.latency_budget, "median", Kind::kLatencyBudget);
    judge_budget(cell, cell.memory_budget, "peak_rss", Kind::kMemoryBudget);
  }
  if (rules.max_drop && !has_accuracy(before) && !has_accuracy(after)) {
    throw usage_error("--max-drop applies to accuracy, and no result has any")
        .with_hint("measure with --labels or --score");
  }
  std::ranges::sort(diff.cells, {}, [](const CellDiff& cell) {
    return std::pair(cell.regressions.empty(), cell.cell);
  });
  return diff;
}

std::string_view name_of(const Regression& regression) {
  switch (regression.kind) {
    case Kind::kMissing:
      return "missing";
    case Kind::kFailed:
      return "failed";
    case Kind::kOutputs:
      return "outputs";
    case Kind::kNan:
      return "nan";
    case Kind::kAccuracy:
      return "accuracy";
    case Kind::kLatency:
      return "latency";
    case Kind::kPrefill:
      return name_of(TimedPart::kPrefill);
    case Kind::kDecode:
      return name_of(TimedPart::kDecode);
    case Kind::kFigures:
      return regression.figures.front()->regression;
    case Kind::kLatencyBudget:
      return "latency_budget";
    case Kind::kMemoryBudget:
      return "memory_budget";
  }
  return {};
}

}  // namespace nnlap
