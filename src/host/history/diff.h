#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/history/accuracy_change.h"
#include "host/history/circumstances.h"
#include "host/history/output_change.h"
#include "host/history/time_change.h"

// What changed between two sets of results that were measured apart, such as last night's and
// tonight's. docs/regressions.md gives the rules.
//
// read_documents (documents.h) gives each set. diff_results, a pure function, then sorts the
// results into cells (cells.h), takes the reruns of a cell in one set as one side (side.h), pairs
// the sides (matching.h), and judges each pair's time (time_change.h), outputs (output_change.h),
// accuracy (accuracy_change.h) and other figures (result/metrics.h). The Diff points into both
// sets, so they must outlive the Diff.

namespace nnlap {

// The least change in time or memory that counts, unless the user sets another.
inline constexpr double kDefaultThreshold = 0.05;

// An absolute limit for the cells whose model matches a shell pattern.
struct CellBudget {
  std::string pattern;
  double most = 0;
};

bool fits_pattern(const std::string& pattern, const std::string& model);

struct DiffRules {
  double threshold = kDefaultThreshold;
  bool accept_outputs = false;              // The outputs were meant to change.
  std::vector<CellBudget> latency_budgets;  // Nanoseconds.
  std::vector<CellBudget> memory_budgets;   // Kilobytes.
  std::optional<double> max_drop;           // In accuracy.
};

struct Regression {
  enum class Kind : std::uint8_t {
    kMissing,
    kFailed,
    kOutputs,
    kNan,
    kAccuracy,
    kLatency,
    kPrefill,
    kDecode,
    kFigures,
    kLatencyBudget,
    kMemoryBudget
  };

  Kind kind = Kind::kMissing;
  std::vector<const Metric*> figures;  // For kFigures: those that got worse, of one `regression`.
};

struct OperatorChange {
  std::string name;
  std::string type;
  double increase = 0;
  double share = 0;  // Of what the operators added in all.
};

struct CellDiff {
  CellName cell;
  std::optional<CellSide> before;
  std::optional<CellSide> after;
  std::optional<TimeChange> time;  // Like `outputs`, only if both sides were timed.
  std::vector<TimeChange> parts;   // Of generations.
  std::optional<OutputChange> outputs;
  std::optional<AccuracyChange> accuracy;
  std::vector<Regression> regressions;
  std::optional<double> latency_budget;
  std::optional<double> memory_budget;
  std::vector<Change> changes;
  std::vector<OperatorChange> operators;  // The operators that account for a slowdown.

  // Of the whole and its parts, the time that grew the most. The cell must have a time.
  const TimeChange& most_grown() const;

  // Whether that grew past the threshold, be it beyond the noise or not.
  bool seems_slower(double threshold) const;
};

struct Diff {
  double threshold = 0;
  std::vector<CellDiff> cells;  // The regressions first.

  std::int64_t count_regressed() const;
};

// Refuses old results against which nothing could regress.
void require_a_timing(std::span<const Findings> before);

// Refuses a budget that matches no cell, since that could never fail.
Diff diff_results(std::span<const Findings> before, std::span<const Findings> after,
                  const DiffRules& rules);

std::string to_json(const Diff& diff);

std::string_view name_of(const Regression& regression);

}  // namespace nnlap
