// The operators that take a threshold, a scale or a flag, and the values that suit them.
// docs/tensors.md lists the likely ones.

#include <algorithm>
#include <array>

#include "host/inputs/tracing/wishes.h"

namespace nnlap::tracing {
namespace {

using Kind = InputRole::Kind;
using Force = Wish::Force;

constexpr double kLikelyBoxes = 100;
constexpr double kLikelyThreshold = 0.5;
constexpr double kLikelyScore = 0.25;

// Strong noise makes the work differ from run to run, and in a voice it draws the sounds out.
constexpr double kLikelyNoise = 0.3;

// An upper bound differs from a lower one, so that some elements lie between them.
constexpr double kLikelyUpperBound = 0.75;

Wish faint(Kind kind, double value) { return {kind, Force::kFaint, value}; }

void suppress(const Use& use) {
  use.ask(2, {likely_size(kLikelyBoxes)});
  use.ask(3, {{Kind::kThreshold, Force::kLikely, kLikelyThreshold}});
  use.ask(4, {{Kind::kThreshold, Force::kLikely, kLikelyScore}});
  use.ask(5, {{Kind::kScale, Force::kLikely, 0}});
}

void branch(const Use& use) { use.ask(0, {faint(Kind::kFlag, 1)}); }

// Whether the operand has a few elements, which apply to all those of the other operand.
bool is_applied(const Use& use, std::size_t operand) {
  constexpr double kMostApplied = 4;
  const ValueId other = use.op.input(1 - operand);
  const double count = use.known.count(use.op.input(operand));
  const double others = use.known.count(other);
  if (count > kMostApplied || !is_known(count) || others < count) return false;
  return others != count || (count == 1 && use.lineage.descent_of(other) != Descent::kConstants);
}

void scale_by(const Use& use) {
  for (const std::size_t operand : {0, 1}) {
    const ValueId other = use.op.input(1 - operand);
    if (other != kNoValue && is_applied(use, operand))
      use.ask(operand, {faint(Kind::kScale, use.lineage.noise[other] ? kLikelyNoise : 1)});
  }
}

// Scores are also compared by the sign of their difference from a threshold.
void subtract(const Use& use) {
  const ValueId term = use.op.input(1);
  if (use.known.count(term) == 1 && is_float(use.known.type(term)) && is_applied(use, 1))
    use.ask(1, {faint(Kind::kThreshold, kLikelyThreshold)});
}

// An exporter may have folded a ruler into a constant, whose elements are too many to be seen.
std::optional<double> ruler_against(const Use& use, std::size_t operand) {
  const ValueId other = use.op.input(1 - operand);
  if (const auto ruler = use.sequences.ruler(other)) return ruler;
  const auto marks = use.known.contents(other);
  const auto skips = [](double mark, double next) { return next != mark + 1; };
  if (use.is_open(1 - operand) || std::ranges::adjacent_find(marks, skips) != marks.end())
    return std::nullopt;
  for (std::int64_t axis = -1; axis >= -use.known.rank(other); --axis) {
    const double extent = use.known.size(other, axis);
    if (extent > 1) return use.size(operand, axis) > 1 ? std::nullopt : std::optional(extent);
  }
  return std::nullopt;
}

std::size_t greater_operand(const Use& use) { return use.op.type.starts_with("Less") ? 1 : 0; }

// Whether the places before the operand are the ones that are left out.
bool counts_padding(const Use& use, std::size_t operand) {
  const Polarity polarity = merged(use.asked()).polarity;
  return polarity.evidence == Polarity::Evidence::kScores &&
         polarity.keeps == (operand == greater_operand(use) ? 0 : 1);
}

Wish wish_in_comparison(const Use& use, std::size_t operand) {
  const bool equality = use.op.type == "Equal";
  if (const auto ruler = ruler_against(use, operand)) {
    if (equality) return Wish::index(*ruler, true);
    return counts_padding(use, operand) ? hint(Kind::kLength, 0) : Wish::length(*ruler, 1);
  }
  const ValueId other = use.op.input(1 - operand);
  if (!use.is_open(1 - operand) && use.known.count(other) == 1)
    return faint(Kind::kFlag, equality ? use.guess({use.known.element(other)}) : 1);
  if (equality || !is_applied(use, operand)) return {};
  return hint(Kind::kThreshold,
              operand == greater_operand(use) ? kLikelyUpperBound : kLikelyThreshold);
}

void compare(const Use& use) {
  const std::size_t greater = greater_operand(use);
  const Wish turns = merged(use.asked());
  if (turns.kind == Kind::kSize && turns.force == Force::kLikely && use.op.type != "Equal" &&
      use.known.count(use.output()) == 1 && !is_float(use.known.type(use.op.input(greater)))) {
    use.ask(greater, {turns});
    return;
  }
  for (const std::size_t operand : {0, 1}) use.ask(operand, {wish_in_comparison(use, operand)});
}

constexpr auto kThresholdRules = std::to_array<WishRule>({
    {"NonMaxSuppression", suppress},
    {"If IF", branch},
    {"Div Mul Pow", scale_by},
    {"Sub", subtract},
    {"Equal Greater GreaterOrEqual Less LessOrEqual", compare},
});

}  // namespace

std::span<const WishRule> threshold_rules() { return kThresholdRules; }

}  // namespace nnlap::tracing
