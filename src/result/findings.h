#pragma once

#include <functional>

#include "result/invocation.h"
#include "result/planning.h"
#include "result/result.h"
#include "stats/paired.h"

namespace nnlap {

// The first result is the baseline.
struct Gate {
  double percent = 0;
  std::vector<std::size_t> too_slow;
  std::vector<std::size_t> in_doubt;  // They passed, but their interval reaches past the limit.
};

// All that one measuring command found.
struct Findings {
  std::vector<Result> results;
  std::vector<Comparison> comparisons;  // Of every two that were timed.
  std::optional<std::size_t> winner;    // The fastest whose outputs are not wrong.
  std::optional<Gate> gate;
  std::optional<Error> loss;  // Of the device, which interrupted the command.
  std::optional<Invocation> invocation;
  std::optional<Planning> planning;  // With this, the winner is the one that was chosen.

  // b over a, whichever way it is stored.
  std::optional<RatioEstimate> ratio(std::size_t a, std::size_t b) const;

  // All the results, the fastest first, by their ratios to this one.
  std::vector<std::size_t> ranking(std::size_t base) const;

  // Of those that were timed.
  std::optional<std::size_t> fastest(const std::function<bool(const Result&)>& is_eligible) const;

  // The one to draw or save: the planner's choice, the fastest through a plan, or else the fastest.
  // Null if none was timed.
  const Result* principal() const;
};

std::string_view name_of(Verdict verdict);

}  // namespace nnlap
