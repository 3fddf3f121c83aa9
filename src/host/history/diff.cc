#include "host/history/diff.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>

#include "core/base/error.h"

namespace nnlap {
namespace {

// The allocator and the kernel's counters move a peak by up to this much between reruns.
constexpr double kMemoryNoiseKb = 1024;
constexpr std::size_t kMostBlamedOperators = 5;
constexpr double kLeastBlamedShare = 0.05;

using Cells = std::map<CellName, StoredResult>;

// The figures that go with the mean are taken together, from the rerun that is typical in it.
void merge_means(std::span<const StoredResult* const> reruns, StoredLatency& merged) {
  std::vector<const StoredLatency*> timed;
  for (const StoredResult* rerun : reruns) {
    if (rerun->latency) timed.push_back(&*rerun->latency);
  }
  std::ranges::sort(timed, {}, &StoredLatency::capped_mean);
  const StoredLatency& typical = *timed[(timed.size() - 1) / 2];
  merged.mean = typical.mean;
  merged.capped_mean = typical.capped_mean;
  merged.cpu_time = typical.cpu_time;
  merged.by_sample = typical.by_sample;
}

// A failure, wrong outputs or a warning in any one stands for all.
StoredResult merge_reruns(std::span<const StoredResult* const> reruns) {
  const auto badness = [](const StoredResult* result) {
    return std::tuple(result->status == Status::kFailed, result->has_wrong_outputs(),
                      result->latency.has_value());
  };
  StoredResult merged = **std::ranges::max_element(reruns, {}, badness);
  merged.fingerprints.clear();
  for (const StoredResult* rerun : reruns) {
    std::ranges::copy(rerun->fingerprints, std::back_inserter(merged.fingerprints));
    for (const auto& [code, message] : rerun->warning_messages) {
      if (merged.warning_messages.emplace(code, message).second) merged.warnings.push_back(code);
    }
  }
  if (!merged.latency) return merged;
  merge_means(reruns, *merged.latency);
  const auto median = [&](const auto& figure) -> std::optional<double> {
    std::vector<double> values;
    for (const StoredResult* rerun : reruns) {
      if (const std::optional<double> value =
              rerun->latency ? figure(*rerun) : std::optional<double>())
        values.push_back(*value);
    }
    return values.empty() ? std::nullopt : std::optional(median_of(values));
  };
  const auto span_of = [](const StoredLatency& latency) {
    return latency.interval.value_or(
        Interval{latency.min * (1 - kLeastReach), latency.max * (1 + kLeastReach)});
  };
  using Figure = std::optional<double>;
  merged.latency->median =
      *median([](const StoredResult& r) -> Figure { return r.latency->median; });
  merged.latency->p10 = *median([](const StoredResult& r) -> Figure { return r.latency->p10; });
  merged.latency->min = *median([](const StoredResult& r) -> Figure { return r.latency->min; });
  merged.latency->interval = {
      *median([&](const StoredResult& r) -> Figure { return span_of(*r.latency).low; }),
      *median([&](const StoredResult& r) -> Figure { return span_of(*r.latency).high; })};
  merged.peak_varies = std::ranges::all_of(reruns, &StoredResult::peak_varies);
  merged.peak_kb = median([&](const StoredResult& r) {
    return r.peak_varies == merged.peak_varies ? r.peak_kb : Figure();
  });
  merged.gpu_kb = median([](const StoredResult& r) { return r.gpu_kb; });
  if (const auto rate = median([](const StoredResult& r) {
        return r.latency->throughput ? Figure(r.latency->throughput->per_second) : Figure();
      });
      merged.latency->throughput)
    merged.latency->throughput->per_second = *rate;
  for (const StoredResult* rerun : reruns) {
    if (merged.operators.empty()) merged.operators = rerun->operators;
  }
  return merged;
}

Cells merge_cells(std::span<const StoredResult> results) {
  std::map<CellName, std::vector<const StoredResult*>> reruns;
  for (const StoredResult& result : results) reruns[result.cell].push_back(&result);
  Cells cells;
  for (const auto& [cell, list] : reruns) cells.emplace(cell, merge_reruns(list));
  return cells;
}

bool has_one_model(const Cells& cells) {
  return cells.begin()->first.model == cells.rbegin()->first.model;
}

// Pairs the cells that have one key on each side, and takes them out.
void pair_off(Cells& before, Cells& after,
              const std::function<CellName(const StoredResult&)>& key_of, bool only_untimed,
              std::vector<CellDiff>& pairs) {
  std::map<CellName, std::array<std::vector<CellName>, 2>> groups;
  for (const auto& [cell, result] : before) groups[key_of(result)][0].push_back(cell);
  for (const auto& [cell, result] : after) groups[key_of(result)][1].push_back(cell);
  for (const auto& [key, sides] : groups) {
    if (sides[0].size() != 1 || sides[1].size() != 1) continue;
    if (only_untimed && before[sides[0][0]].latency && after[sides[1][0]].latency) continue;
    pairs.push_back({sides[1][0], std::move(before.extract(sides[0][0]).mapped()),
                     std::move(after.extract(sides[1][0]).mapped())});
  }
}

std::vector<CellDiff> match_cells(Cells before, Cells after) {
  const bool any_name = has_one_model(before) && has_one_model(after);
  const auto exactly = [&](const StoredResult& result) {
    CellName key = result.cell;
    if (any_name) key.model.clear();
    return key;
  };
  const auto whatever_the_options = [&](const StoredResult& result) {
    CellName key = exactly(result);
    key.backend = result.variant;
    return key;
  };
  // One that failed early knows no shapes.
  const auto whatever_the_shapes = [&](const StoredResult& result) {
    CellName key = exactly(result);
    key.shapes.clear();
    return key;
  };
  std::vector<CellDiff> pairs;
  pair_off(before, after, exactly, false, pairs);
  pair_off(before, after, whatever_the_options, false, pairs);
  pair_off(before, after, whatever_the_shapes, true, pairs);
  for (auto& [cell, result] : before) {
    const CellName key = exactly(result);
    CellDiff& missing = pairs.emplace_back(cell, std::move(result));
    for (const auto& [other, unmatched] : after) {
      CellName moved = exactly(unmatched);
      if (moved.device = key.device; moved == key)
        missing.changes = {{"device", key.device, other.device}};
    }
  }
  for (auto& [cell, result] : after) pairs.push_back({cell, std::nullopt, std::move(result)});
  return pairs;
}

std::vector<OperatorChange> blame_operators(const StoredResult& before, const StoredResult& after) {
  if (before.operators.empty() || after.operators.empty()) return {};
  std::map<std::pair<std::string, std::string>, double> increases;
  for (const StoredOperator& op : after.operators) increases[{op.name, op.type}] += op.time;
  for (const StoredOperator& op : before.operators) increases[{op.name, op.type}] -= op.time;
  double added = 0;
  for (const auto& [key, increase] : increases) added += std::max(increase, 0.0);

  std::vector<OperatorChange> blamed;
  for (const auto& [key, increase] : increases) {
    if (increase > 0 && increase >= kLeastBlamedShare * added)
      blamed.push_back({{key.first, key.second}, increase, increase / added});
  }
  std::ranges::stable_sort(blamed, std::greater(), &OperatorChange::increase);
  blamed.resize(std::min(blamed.size(), kMostBlamedOperators));
  return blamed;
}

// A cell that is new has no faults to be excused by.
void judge_outputs(CellDiff& diff, const DiffRules& rules) {
  const StoredResult none;
  const StoredResult& before = diff.before ? *diff.before : none;
  const StoredResult& after = *diff.after;
  if (before.latency) diff.outputs = judge_output_change(before, after);
  const OutputChange change = diff.outputs.value_or(OutputChange{});
  // Outputs that were wrong, and now pass, had to change.
  const bool mended = before.has_wrong_outputs() && !after.has_wrong_outputs() &&
                      (after.check == "pass" || after.expect == "pass");
  if ((after.check == "differs" && before.check != "differs") ||
      (after.expect == "mismatch" && before.expect != "mismatch") ||
      (change.kind == OutputChange::Kind::kChanged && !rules.accept_outputs && !mended))
    diff.regressions.push_back(Regression::kOutputs);
  if (change.more_nan ||
      (after.has_warning(WarningCode::kNan) && !before.has_warning(WarningCode::kNan)))
    diff.regressions.push_back(Regression::kNan);
}

// Follows judge_outputs, so any regression so far is one of the outputs.
void judge_pair(CellDiff& diff, double threshold) {
  const StoredResult& before = *diff.before;
  const StoredResult& after = *diff.after;
  TimeChange& time = diff.time.emplace(judge_time(before, after, threshold));
  if (time.verdict == Verdict::kFaster &&
      (after.has_wrong_outputs() || !diff.regressions.empty())) {
    time.verdict = Verdict::kUndecided;
    time.cause = "the new outputs are wrong or changed, so their time is no gain";
  }
  if (time.regressed) {
    diff.regressions.push_back(Regression::kLatency);
    diff.operators = blame_operators(before, after);
  }
  const auto grew = [&](std::optional<double> from, std::optional<double> to) {
    return from && to && *to > *from * (1 + threshold) && *to > *from + kMemoryNoiseKb;
  };
  const bool peaks_compare = !before.peak_varies && !after.peak_varies;
  if ((peaks_compare && grew(before.peak_kb, after.peak_kb)) || grew(before.gpu_kb, after.gpu_kb))
    diff.regressions.push_back(Regression::kMemory);

  auto earlier = before.circumstances;
  auto later = after.circumstances;
  earlier.insert({{"check", before.check}, {"expected outputs", before.expect}, {"clocks", ""}});
  later.insert({{"check", after.check}, {"expected outputs", after.expect}, {"clocks", ""}});
  for (const auto& [what, value] : earlier) {
    if (value != later[what]) diff.changes.push_back({what, value, later[what]});
  }
}

void judge(CellDiff& diff, const DiffRules& rules) {
  const bool was_timed = diff.before && diff.before->latency;
  const bool is_timed = diff.after && diff.after->latency && diff.after->status == Status::kOk;
  const bool has_failed = diff.after && diff.after->status == Status::kFailed;
  if (is_timed) {
    judge_outputs(diff, rules);
    if (was_timed) judge_pair(diff, rules.threshold);
  } else if (has_failed && (!diff.before || diff.before->status != Status::kFailed)) {
    diff.regressions.push_back(Regression::kFailed);
  } else if (was_timed) {
    diff.regressions.push_back(Regression::kMissing);
  }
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

}  // namespace

std::int64_t Diff::count_regressed() const {
  return std::ranges::count_if(cells,
                               [](const CellDiff& cell) { return !cell.regressions.empty(); });
}

Diff diff_results(std::span<const StoredResult> before, std::span<const StoredResult> after,
                  const DiffRules& rules) {
  if (std::ranges::none_of(before,
                           [](const StoredResult& result) { return result.latency.has_value(); }))
    throw usage_error("the old results have no timing, so nothing could regress");
  if (after.empty()) throw usage_error("there are no new results");
  Diff diff{rules.threshold, match_cells(merge_cells(before), merge_cells(after))};
  apply_budgets(rules.latency_budgets, &CellDiff::latency_budget, diff.cells);
  apply_budgets(rules.memory_budgets, &CellDiff::memory_budget, diff.cells);
  for (CellDiff& cell : diff.cells) {
    judge(cell, rules);
    if (!cell.after) continue;
    // What did not run has not kept to its budget.
    const auto& latency = cell.after->latency;
    if (cell.latency_budget &&
        (latency ? latency->median > *cell.latency_budget : cell.regressions.empty()))
      cell.regressions.push_back(Regression::kLatencyBudget);
    if (cell.memory_budget &&
        (cell.after->peak_kb ? cell.after->peak_kb > cell.memory_budget : cell.regressions.empty()))
      cell.regressions.push_back(Regression::kMemoryBudget);
  }
  std::ranges::sort(diff.cells, {}, [](const CellDiff& cell) {
    return std::pair(cell.regressions.empty(), cell.cell);
  });
  return diff;
}

std::string_view name_of(Regression regression) {
  constexpr std::array kNames{"missing", "failed", "outputs",        "nan",
                              "latency", "memory", "latency_budget", "memory_budget"};
  return kNames.at(static_cast<std::size_t>(regression));
}

}  // namespace nnlap
