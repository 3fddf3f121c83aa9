#pragma once

#include <span>

#include "host/history/diff.h"
#include "host/suite/suite.h"

namespace nnlap {

// Refuses, before anything is measured, a budget that the diff of `cells` against `before` is sure
// to refuse for matching no model.
void refuse_idle_budgets(const DiffRules& rules, std::span<const Findings> before,
                         std::span<const Cell> cells);

}  // namespace nnlap
