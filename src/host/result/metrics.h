#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host/result/result.h"

// The figures that sum up a result. A row of the table in metrics.cc makes a figure a column of the
// CSV, and, as the row says, a column of the page's table, a key in diff's JSON, and a regression.
namespace nnlap {

// What Metric::value is in. Files have times in milliseconds.
enum class Unit : std::uint8_t { kCount, kNanoseconds, kPerSecond, kKilobytes, kShare, kScore };

enum class Better : std::uint8_t { kLower, kHigher };

// How a table shows a figure's interval. A generation has too many figures for a column each.
enum class IntervalShown : std::uint8_t { kInAColumn, kAsPlusMinus, kNot };

struct Metric {
  std::string_view name;  // The key, without the unit.
  Unit unit = Unit::kCount;
  Better better = Better::kLower;
  std::optional<double> (*value)(const Result&) = nullptr;
  std::optional<Interval> (*interval)(const Result&) = nullptr;  // At 95%, if the figure has one.
  // Which of several measures the figure is, if there are several.
  std::string_view (*measure)(const Result&) = nullptr;

  std::string_view words;  // For a heading or a sentence.
  bool in_table = false;   // Of the page, the Markdown and `nnlap report`.
  IntervalShown interval_shown = IntervalShown::kInAColumn;
  bool suits_generations = true;  // Otherwise a table of only those has no column for it.
  bool in_diff = false;           // In the JSON of both sides.

  // What diff calls the regression if the figure gets worse by more than both the threshold and
  // `noise`. Empty for the times, which history/time_change.h judges together, for accuracy, and
  // for a generation's figures.
  std::string_view regression;
  double noise = 0;
  bool grows_with_tools = false;  // A trace, or the planner's rounds, add to the figure.

  // "median_ms", or with the part "_low", "median_low_ms".
  std::string key(std::string_view part = {}) const;

  // In the unit that the key names.
  double for_files(double figure) const;

  // `threshold` is a share of `before`.
  bool has_regressed(double before, double after, double threshold) const;
};

// In the order of the CSV's columns.
std::span<const Metric> all_metrics();

// The name must be in the table.
const Metric& metric_named(std::string_view name);

}  // namespace nnlap
