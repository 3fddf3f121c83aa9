// The operators that tell which element of a mask leaves the data in. An attention mask marks the
// tokens with 1, and a padding mask with 0.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "host/inputs/tracing/wishes.h"

namespace nnlap::tracing {
namespace {

using Evidence = Polarity::Evidence;

// A score that is lowered by this much is out of a softmax.
constexpr double kLeastBlot = 1000;

Polarity polarity_of_output(const Use& use) { return merged(use.asked()).polarity; }

void tell(const Use& use, std::size_t operand, Polarity polarity) {
  if (polarity.evidence != Evidence::kNone) use.ask(operand, {{.polarity = polarity}});
}

// Unknown unless the operand is a number that no input changes.
double filler_at(const Use& use, std::size_t operand) {
  const auto elements = use.known.contents(use.op.input(operand));
  const bool is_even = std::ranges::adjacent_find(elements, std::not_equal_to()) == elements.end();
  return !use.is_open(operand) && !elements.empty() && is_even ? elements.front() : kUnknown;
}

void fill_where(const Use& use) {
  const auto blots = [&](std::size_t operand) { return filler_at(use, operand) <= -kLeastBlot; };
  if (blots(1) != blots(2)) {
    tell(use, 0, {Evidence::kScores, blots(1) ? 0.0 : 1.0});
  } else if (use.is_open(1) != use.is_open(2)) {
    tell(use, 0, {Evidence::kErasure, use.is_open(1) ? 1.0 : 0.0});
  }
}

void weigh_by_mask(const Use& use) {
  for (const std::size_t operand : {0, 1}) {
    if (!is_float(use.known.type(use.op.input(operand)))) return;
    if (std::abs(filler_at(use, 1 - operand)) >= kLeastBlot) {
      tell(use, operand, {Evidence::kScores, 0});
    } else if (use.known.type(use.source(operand)) == ElementType::kBool &&
               use.is_open(1 - operand)) {
      tell(use, operand, {Evidence::kErasure, 1});
    }
  }
}

template <std::size_t Operand>
void select_by_mask(const Use& use) {
  if (use.known.type(use.op.input(Operand)) == ElementType::kBool)
    tell(use, Operand, {Evidence::kSlight, 1});
}

// The list of a mask's places serves either to erase data, as in x[mask] = 0, or to select it.
void list_places(const Use& use) {
  if (const Polarity polarity = polarity_of_output(use); polarity.evidence == Evidence::kErasure) {
    tell(use, 0, polarity);
  } else {
    select_by_mask<0>(use);
  }
}

void write_at_places(const Use& use) {
  const bool erases = use.is_open(0) && !use.is_open(2);
  tell(use, 1, erases ? Polarity{Evidence::kErasure, 0} : Polarity{Evidence::kSlight, 1});
}

void read_at_places(const Use& use) { tell(use, 1, {Evidence::kSlight, 1}); }

// Elements whose sum is a sequence's length, or what it lacks of that, are a mask.
void count_marks(const Use& use) {
  tell(use, 0, polarity_of_output(use));
  const Wish sum = merged(use.asked());
  if (sum.kind != Wish::Kind::kLength) return;
  const double terms = use.known.count(use.op.input(0)) / use.known.count(use.output());
  for (const double mark : {1, 0}) {
    if (std::abs(sum.value - (mark * terms)) <= sum.slack) {
      use.ask(0, {{.kind = Wish::Kind::kMask,
                   .force = Wish::Force::kExact,
                   .polarity = {Evidence::kLength, mark}}});
      return;
    }
  }
  tell(use, 0, {Evidence::kSlight, 1});
}

void negate_mask(const Use& use) { tell(use, 0, polarity_of_output(use).flipped()); }

void join_masks(const Use& use) {
  for (const std::size_t operand : {0, 1}) tell(use, operand, polarity_of_output(use));
}

void match_mark(const Use& use) {
  const Polarity polarity = polarity_of_output(use);
  for (const std::size_t operand : {0, 1}) {
    const double mark = filler_at(use, 1 - operand);
    if (mark == 0 || mark == 1) tell(use, operand, mark == 1 ? polarity : polarity.flipped());
  }
}

// The comparison tells a mask's 1 from its 0.
template <std::size_t Greater>
void part_marks(const Use& use) {
  const Polarity polarity = polarity_of_output(use);
  if (const double low = filler_at(use, 1 - Greater); low >= 0 && low < 1)
    tell(use, Greater, polarity);
  if (const double high = filler_at(use, Greater); high > 0 && high <= 1)
    tell(use, 1 - Greater, polarity.flipped());
}

constexpr auto kMaskRules = std::to_array<WishRule>({
    {"Where", fill_where},
    {"Mul", weigh_by_mask},
    {"NonZero WHERE", list_places},
    {"ScatterND", write_at_places},
    {"GatherND", read_at_places},
    {"Compress", select_by_mask<1>},
    {"ReduceSum", count_marks},
    {"Not", negate_mask},
    {"Or", join_masks},
    {"Equal", match_mark},
    {"Greater", part_marks<0>},
    {"Less", part_marks<1>},
});

}  // namespace

std::span<const WishRule> mask_rules() { return kMaskRules; }

}  // namespace nnlap::tracing
