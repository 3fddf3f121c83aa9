#include "host/suite/budgets.h"

#include <algorithm>

#include "core/base/error.h"

namespace nnlap {
namespace {

// A result may go by "MODEL (SIGNATURE)", and the signature is not known until it is measured.
bool may_fit_pattern(const std::string& pattern, const std::string& model) {
  if (fits_pattern(pattern, model)) return true;
  if (pattern.find_last_of(")*?]") + 1 != pattern.size()) return false;
  for (std::size_t length = 1; length <= pattern.size(); ++length) {
    if (fits_pattern(pattern.substr(0, length), model + " (")) return true;
  }
  return false;
}

}  // namespace

void refuse_idle_budgets(const DiffRules& rules, std::span<const Findings> before,
                         std::span<const Cell> cells) {
  const std::vector<NamedResult> old_cells = cells_of(name_results(before));
  for (const auto* budgets : {&rules.latency_budgets, &rules.memory_budgets}) {
    for (const CellBudget& budget : *budgets) {
      const auto fits_old = [&](const NamedResult& old) {
        return fits_pattern(budget.pattern, old.cell.model);
      };
      const auto may_fit_new = [&](const Cell& cell) {
        return may_fit_pattern(budget.pattern, cell.name.model);
      };
      if (std::ranges::none_of(old_cells, fits_old) && std::ranges::none_of(cells, may_fit_new))
        throw usage_error("the budget for '{}' matches no model", budget.pattern);
    }
  }
}

}  // namespace nnlap
