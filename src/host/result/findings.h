#pragma once

#include <functional>

#include "core/stats/paired.h"
#include "host/result/invocation.h"
#include "host/result/planning.h"
#include "host/result/result.h"
#include "host/result/tuning.h"

namespace nnlap {

// The first result is the baseline.
struct Gate {
  double percent = 0;
  std::vector<std::size_t> too_slow;
  std::vector<std::size_t> in_doubt;  // Passed, with an interval that reaches past the limit.
  std::vector<std::size_t> wrong;     // In their outputs. The baseline may be among them.

  double limit() const { return 1 + (percent / 100); }
  bool refuses(const RatioEstimate& estimate) const {
    return estimate.ratio > limit() && estimate.verdict() == Verdict::kSlower;
  }
  bool failed() const { return !too_slow.empty() || !wrong.empty(); }
};

// All that one measuring command found.
struct Findings {
  std::vector<Result> results;
  std::vector<Comparison> comparisons;  // Of every two that were timed.
  std::optional<std::size_t> winner;    // As best() finds it.
  std::optional<Gate> gate;
  std::optional<Error> loss;  // Of the device, which interrupted the command.
  std::optional<Invocation> invocation;
  std::optional<Planning> planning;  // With this, the winner is the one that was chosen.
  std::optional<Tuning> tuning;      // Likewise.
  std::string version;  // Of the nnlap that wrote the file; empty if the findings are fresh.

  // Whether the command tried many candidates for the sake of one, so that only the winner counts.
  bool is_a_search() const { return planning || tuning; }

  // b's time over a's, in whichever order the pair is stored.
  std::optional<RatioEstimate> ratio(std::size_t a, std::size_t b) const;

  // Likewise for a ratio that only some pairs have, such as &Comparison::decode.
  std::optional<RatioEstimate> ratio(std::size_t a, std::size_t b,
                                     std::optional<RatioEstimate> Comparison::* kind) const;

  // Where ratio() goes by the means, the ratio of the typical sample; otherwise nothing.
  std::optional<RatioEstimate> median_ratio(std::size_t a, std::size_t b) const;

  // b over the baseline: ratio(), unless the gate refuses only median_ratio().
  std::optional<RatioEstimate> ratio_at(const Gate& limits, std::size_t b) const;

  // All the results, the fastest first, by their ratios to this one.
  std::vector<std::size_t> ranking(std::size_t base) const;

  // Among the results that were timed.
  std::optional<std::size_t> fastest(const std::function<bool(const Result&)>& is_eligible) const;

  // The fastest result of the best standing, but never a result whose outputs are wrong. A
  // candidate that was dropped from a race counts only if no other of its standing finished.
  std::optional<std::size_t> best(const std::function<bool(const Result&)>& is_eligible) const;

  // The result to draw or save: a search's choice, the best through a plan, the winner, or else
  // the fastest. Null if none was timed.
  const Result* principal() const;

  // The speed of the planner's choice over that of the best single backend, if that was measured.
  std::optional<double> planned_speedup() const;

  // The speed of the tuner's choice over that of the original, if there is a choice.
  std::optional<RatioEstimate> tuned_speedup() const;
};

// How far from 1 the ratio may lie: the interval's larger arm, so 0.03 for 0.98 to 1.03. Nothing
// without an interval.
std::optional<double> bound_of(const RatioEstimate& estimate);

std::string_view name_of(Verdict verdict);

}  // namespace nnlap
