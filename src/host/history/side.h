#pragma once

#include <array>
#include <optional>
#include <vector>

#include "host/history/cells.h"
#include "host/result/metrics.h"

namespace nnlap {

// With too few runs for an interval, this stands for what differs between processes.
inline constexpr double kLeastReach = 0.02;

// What a time is of: a whole run, or one part of a generation.
enum class TimedPart : std::uint8_t { kWhole, kPrefill, kDecode };

// What the rules on time go by. Over several reruns, `median`, `interval`, `min`, `p10` and the
// throughput are medians, and the figures from `mean` on come from the rerun with the typical mean.
struct SideTimes {
  std::int64_t runs = 0;
  double median = 0;
  Interval interval;
  double min = 0;
  double p10 = 0;
  std::optional<Throughput> throughput;  // Of several streams.

  double mean = 0;
  double capped_mean = 0;  // With the longest twentieth of the runs, or two, cut to the next.
  std::optional<double> cpu_time;
  SampleCosts by_sample;  // Empty if it is not known which sample each run took.
};

// The old or the new side of a cell's diff: one result, or several reruns that stand as one.
class CellSide {
 public:
  // `reruns` must not be empty.
  explicit CellSide(std::vector<NamedResult> reruns);

  // The rerun that stands for all: one that failed, or else one with wrong outputs, or else one
  // that was timed.
  const Result& result() const { return *worst_.result; }
  const CellName& cell() const { return worst_.cell; }
  const Findings& document() const { return *worst_.document; }
  bool is_planned() const { return document().is_a_search(); }

  std::span<const NamedResult> reruns() const { return reruns_; }

  // Nothing if result() has no timing, or no such part. Only the whole has the figures after `p10`.
  const std::optional<SideTimes>& times(TimedPart part = TimedPart::kWhole) const {
    return times_.at(static_cast<std::size_t>(part));
  }

  // The median over the reruns that were timed.
  std::optional<double> figure(const Metric& metric) const;

  // The medians of the ends of the reruns' intervals.
  std::optional<Interval> interval(const Metric& metric) const;

  // Whether tools added to the figure in every rerun, so that the figure cannot be compared.
  bool is_inflated(const Metric& metric) const;

  // Warnings and fingerprints are gathered from all the reruns.
  std::vector<NamedWarning> warnings() const;
  bool has_warning(WarningCode code) const;
  std::vector<Fingerprint> fingerprints() const;

  // Of the first profile, starting with that of result(). Empty if there is none.
  std::span<const OperatorTime> operators() const;

 private:
  std::vector<NamedResult> reruns_;
  NamedResult worst_;
  std::array<std::optional<SideTimes>, 3> times_;  // By part.
};

// A side for each cell, in the order of their names. `cells` are as cells_of gives them.
std::vector<CellSide> sides_of(std::span<const NamedResult> cells);

}  // namespace nnlap
