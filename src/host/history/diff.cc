#include "host/history/diff.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "core/base/error.h"
#include "host/history/generation_change.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostBlamedOperators = 5;
constexpr double kLeastBlamedShare = 0.05;

using Cells = std::map<CellName, CellSide>;
using Kind = Regression::Kind;

Cells sides_of(std::span<const Findings> documents) {
  std::map<CellName, std::vector<NamedResult>> reruns;
  for (const NamedResult& named : cells_of(name_results(documents)))
    reruns[named.cell].push_back(named);
  Cells cells;
  for (auto& [cell, list] : reruns) cells.emplace(cell, CellSide(std::move(list)));
  return cells;
}

bool has_one_model(const Cells& cells) {
  return cells.begin()->first.model == cells.rbegin()->first.model;
}

// Pairs the cells that have one key on each side, and takes them out.
void pair_off(Cells& before, Cells& after, const std::function<CellName(const CellSide&)>& key_of,
              bool only_untimed, std::vector<CellDiff>& pairs) {
  std::map<CellName, std::array<std::vector<CellName>, 2>> groups;
  for (const auto& [cell, side] : before) groups[key_of(side)][0].push_back(cell);
  for (const auto& [cell, side] : after) groups[key_of(side)][1].push_back(cell);
  for (const auto& [key, sides] : groups) {
    if (sides[0].size() != 1 || sides[1].size() != 1) continue;
    if (only_untimed && before.at(sides[0][0]).times() && after.at(sides[1][0]).times()) continue;
    pairs.push_back({sides[1][0], std::move(before.extract(sides[0][0]).mapped()),
                     std::move(after.extract(sides[1][0]).mapped())});
  }
}

std::vector<CellDiff> match_cells(Cells before, Cells after) {
  const bool any_name = has_one_model(before) && has_one_model(after);
  const auto exactly = [&](const CellSide& side) {
    CellName key = side.cell();
    if (any_name) key.model.clear();
    return key;
  };
  const auto whatever_the_options = [&](const CellSide& side) {
    CellName key = exactly(side);
    const BackendSpec& spec = side.result().backend.spec;
    if (!side.is_planned()) key.backend = spec.engine + ":" + spec.variant;
    return key;
  };
  // A result that failed early knows no shapes, and of a generation only the setting.
  const auto whatever_the_shapes = [&](const CellSide& side) {
    CellName key = exactly(side);
    const auto& generation = side.result().generation;
    key.shapes = generation ? setting_in_brief(generation->setting) : "";
    return key;
  };
  std::vector<CellDiff> pairs;
  pair_off(before, after, exactly, false, pairs);
  pair_off(before, after, whatever_the_options, false, pairs);
  pair_off(before, after, whatever_the_shapes, true, pairs);
  for (auto& [cell, side] : before) {
    const CellName key = exactly(side);
    CellDiff& missing = pairs.emplace_back(cell, std::move(side));
    for (const auto& [other, unmatched] : after) {
      CellName moved = exactly(unmatched);
      if (moved.device = key.device; moved == key)
        missing.changes = {{"device", key.device, other.device}};
    }
  }
  for (auto& [cell, side] : after) pairs.push_back({cell, std::nullopt, std::move(side)});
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

  const auto later = circumstances_of(after.result());
  for (const auto& [what, value] : circumstances_of(before.result())) {
    if (value != later.at(what)) diff.changes.push_back({what, value, later.at(what)});
  }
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
      if (diff.cell.model != pattern && fnmatch(pattern.c_str(), diff.cell.model.c_str(), 0) != 0)
        continue;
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

std::int64_t Diff::count_regressed() const {
  return std::ranges::count_if(cells,
                               [](const CellDiff& cell) { return !cell.regressions.empty(); });
}

Diff diff_results(std::span<const Findings> before, std::span<const Findings> after,
                  const DiffRules& rules) {
  const auto has_timed_cell = [](const Findings& document) {
    return std::ranges::any_of(cell_results(document),
                               [](const Result& result) { return result.timing.has_value(); });
  };
  if (std::ranges::none_of(before, has_timed_cell))
    throw usage_error("the old results have no timing, so nothing could regress");
  Cells later = sides_of(after);
  if (later.empty()) throw usage_error("there are no new results");
  Diff diff{rules.threshold, match_cells(sides_of(before), std::move(later))};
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
