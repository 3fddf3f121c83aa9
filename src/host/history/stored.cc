#include "host/history/stored.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/result/plan_record.h"

namespace nnlap {

std::string CellName::text() const {
  const auto part = [](std::string_view before, const std::string& words) {
    return words.empty() ? "" : fmt::format("{}{}", before, words);
  };
  return model + part(" at ", shapes) + part(" on ", backend) +
         part(", ", device == "local" ? "" : device) + part(", ", scenario);
}

bool StoredResult::has_warning(WarningCode code) const {
  return std::ranges::count(warnings, name_of(code)) != 0;
}

std::vector<StoredResult> cells_of(std::span<const StoredDocument> documents) {
  std::vector<StoredResult> cells;
  for (const StoredDocument& stored : documents) {
    if (!stored.is_planning) {
      cells.insert(cells.end(), stored.results.begin(), stored.results.end());
    } else if (!stored.results.empty()) {
      StoredResult& chosen = cells.emplace_back(stored.results[stored.winner.value_or(0)]);
      chosen.cell.backend = chosen.variant = kPlanEngine;
      chosen.cell.scenario.clear();
    }
  }
  return cells;
}

}  // namespace nnlap
