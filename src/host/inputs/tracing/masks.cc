// The operators that tell which element of a mask leaves the data in. An attention mask marks the
// tokens with 1, and a padding mask with 0.

#include <array>
#include <cmath>

#include "host/inputs/tracing/wishes.h"

namespace nnlap::tracing {
namespace {

// What is added to a score, or put in its place, to take it out of a softmax.
bool blots_out(double score) {
  constexpr double kHighestBlot = -1000;
  return score <= kHighestBlot;
}

double kept_by_output(const Use& use) { return merged(use.asked()).keeps; }

void ask_to_keep(const Use& use, std::size_t operand, double element) {
  if (is_known(element)) use.ask(operand, {{.keeps = element}});
}

// Unknown unless the operand is one number that no input changes.
double filler_at(const Use& use, std::size_t operand) {
  const ValueId id = use.op.input(operand);
  return !use.is_open(operand) && use.known.count(id) == 1 ? use.known.element(id) : kUnknown;
}

void fill_where(const Use& use) {
  const double chosen = filler_at(use, 1);
  const double other = filler_at(use, 2);
  if (blots_out(chosen) != blots_out(other)) return ask_to_keep(use, 0, blots_out(other) ? 1 : 0);
  if (is_known(chosen) != is_known(other)) ask_to_keep(use, 0, is_known(other) ? 1 : 0);
}

void weigh_by_mask(const Use& use) {
  for (const std::size_t operand : {0, 1}) {
    if (blots_out(filler_at(use, 1 - operand))) ask_to_keep(use, operand, 0);
  }
}

template <std::size_t Operand>
void select_by_mask(const Use& use) {
  if (use.known.type(use.op.input(Operand)) == ElementType::kBool) ask_to_keep(use, Operand, 1);
}

// Elements whose sum is a sequence's length, or what it lacks of that, are a mask.
void count_marks(const Use& use) {
  const Wish sum = merged(use.asked());
  if (sum.kind != Wish::Kind::kLength) return;
  const double terms = use.known.count(use.op.input(0)) / use.known.count(use.output());
  for (const double mark : {1, 0}) {
    if (std::abs(sum.value - (mark * terms)) <= sum.slack)
      return use.ask(0, {{.kind = Wish::Kind::kMask, .force = Wish::Force::kExact, .keeps = mark}});
  }
  ask_to_keep(use, 0, 1);
}

void negate_mask(const Use& use) { ask_to_keep(use, 0, 1 - kept_by_output(use)); }

void join_masks(const Use& use) {
  for (const std::size_t operand : {0, 1}) ask_to_keep(use, operand, kept_by_output(use));
}

void match_mark(const Use& use) {
  const double wanted = kept_by_output(use);
  for (const std::size_t operand : {0, 1}) {
    const double mark = filler_at(use, 1 - operand);
    if (is_known(wanted) && (mark == 0 || mark == 1))
      ask_to_keep(use, operand, wanted == 0 ? 1 - mark : mark);
  }
}

constexpr auto kMaskRules = std::to_array<WishRule>({
    {"Where", fill_where},
    {"Mul", weigh_by_mask},
    {"NonZero WHERE", select_by_mask<0>},
    {"Compress", select_by_mask<1>},
    {"ReduceSum", count_marks},
    {"Not", negate_mask},
    {"Or", join_masks},
    {"Equal", match_mark},
});

}  // namespace

std::span<const WishRule> mask_rules() { return kMaskRules; }

}  // namespace nnlap::tracing
