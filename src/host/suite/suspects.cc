#include "host/suite/suspects.h"

#include <algorithm>

namespace nnlap {
namespace {

bool is_of_time(const Regression& regression) {
  using enum Regression::Kind;
  const auto kind = regression.kind;
  return kind == kLatency || kind == kPrefill || kind == kDecode || kind == kLatencyBudget;
}

bool is_of_outputs(const Regression& regression) {
  using enum Regression::Kind;
  return regression.kind == kOutputs || regression.kind == kNan || regression.kind == kAccuracy;
}

// A document may hold several of a diff's cells, as a sweep does, and a cell may have results in
// several documents, as when a model is both run and profiled.
std::vector<std::vector<const CellDiff*>> cells_by_document(const Diff& diff,
                                                            std::span<const Findings> documents) {
  std::vector<std::vector<const CellDiff*>> cells(documents.size());
  for (const CellDiff& cell : diff.cells) {
    if (!cell.after) continue;
    for (const NamedResult& rerun : cell.after->reruns())
      cells[rerun.document - documents.data()].push_back(&cell);
  }
  return cells;
}

bool was_measured(const CellDiff* cell) {
  return cell->after->result().status == Status::kOk && cell->after->times();
}

bool has_regressed(const CellDiff* cell) { return !cell->regressions.empty(); }

bool has_gone_wrong(const CellDiff* cell) {
  return cell->after->result().has_wrong_outputs() ||
         std::ranges::any_of(cell->regressions, is_of_outputs);
}

}  // namespace

std::vector<std::size_t> find_suspects(const Diff& diff, std::span<const Findings> documents) {
  const auto may_have_regressed = [&](const CellDiff* cell) {
    return has_regressed(cell) || cell->seems_slower(diff.threshold);
  };
  const auto is_sound_but_for_time = [](const CellDiff* cell) {
    return was_measured(cell) && !has_gone_wrong(cell) &&
           std::ranges::all_of(cell->regressions, is_of_time);
  };
  std::vector<std::size_t> suspects;
  const auto cells = cells_by_document(diff, documents);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (std::ranges::any_of(cells[i], may_have_regressed) &&
        std::ranges::all_of(cells[i], is_sound_but_for_time))
      suspects.push_back(i);
  }
  return suspects;
}

std::vector<RepeatVerdict> judge_repeats(const Diff& diff, std::span<const Findings> documents) {
  const auto is_clear = [&](const CellDiff* cell) {
    return was_measured(cell) && !cell->seems_slower(diff.threshold);
  };
  std::vector<RepeatVerdict> repeats;
  for (const std::vector<const CellDiff*>& cells : cells_by_document(diff, documents)) {
    if (std::ranges::any_of(cells, has_gone_wrong)) {
      repeats.push_back(RepeatVerdict::kWrong);
    } else if (std::ranges::any_of(cells, has_regressed)) {
      repeats.push_back(RepeatVerdict::kRegressed);
    } else {
      const bool all_clear = !cells.empty() && std::ranges::all_of(cells, is_clear);
      repeats.push_back(all_clear ? RepeatVerdict::kClear : RepeatVerdict::kInDoubt);
    }
  }
  return repeats;
}

}  // namespace nnlap
