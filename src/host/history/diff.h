#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/history/output_change.h"
#include "host/history/time_change.h"

// What changed between two sets of results. A pure function; docs/regressions.md gives the rules.

namespace nnlap {

// An absolute limit for the cells whose model matches a shell pattern.
struct CellBudget {
  std::string pattern;
  double most = 0;
};

struct DiffRules {
  double threshold = 0.05;
  bool accept_outputs = false;              // They were meant to change.
  std::vector<CellBudget> latency_budgets;  // Nanoseconds.
  std::vector<CellBudget> memory_budgets;   // Kilobytes.
};

enum class Regression : std::uint8_t {
  kMissing,
  kFailed,
  kOutputs,
  kNan,
  kLatency,
  kMemory,
  kLatencyBudget,
  kMemoryBudget
};

struct Change {
  std::string what;
  std::string before;
  std::string after;
};

struct OperatorChange {
  StoredOperator op;
  double increase = 0;
  double share = 0;  // Of what the operators added in all.
};

struct CellDiff {
  CellName cell;
  std::optional<StoredResult> before;  // Reruns of a cell stand as one, of their medians.
  std::optional<StoredResult> after;
  std::optional<TimeChange> time;  // This and the next, if both were timed.
  std::optional<OutputChange> outputs;
  std::vector<Regression> regressions;
  std::optional<double> latency_budget;
  std::optional<double> memory_budget;
  std::vector<Change> changes;
  std::vector<OperatorChange> operators;  // Those that account for a slowdown.
};

struct Diff {
  double threshold = 0;
  std::vector<CellDiff> cells;  // The regressions first.

  std::int64_t count_regressed() const;
};

// Refuses a budget that matches no cell, since that could never fail.
Diff diff_results(std::span<const StoredResult> before, std::span<const StoredResult> after,
                  const DiffRules& rules);

std::string to_json(const Diff& diff);

std::string_view name_of(Regression regression);

}  // namespace nnlap
