// The operators that pass the wishes for their outputs on to their operands.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "host/inputs/tracing/wishes.h"

namespace nnlap::tracing {
namespace {

using Kind = InputRole::Kind;
using Force = Wish::Force;

// The elements reach the output unchanged, or nearly so.
void pass_to_first(const Use& use) { use.ask(0, use.asked()); }

template <std::size_t First>
void pass_to_all(const Use& use) {
  for (std::size_t operand = First; operand < use.op.inputs.size(); ++operand)
    use.ask(operand, use.asked());
}

// The elements reach the output, but in other columns.
void pass_mixed(const Use& use) {
  if (!use.asked().empty()) use.ask(0, {merged(use.asked())});
}

bool is_last_axis(const Use& use, std::int64_t axis) {
  return axis == -1 || axis == use.known.rank(use.op.input(0)) - 1;
}

// Column i of the output is column `columns[i]` of the first operand, which may count from the end.
void pass_to_columns(const Use& use, const Wishes& asked, std::span<const double> columns) {
  if (asked.empty()) return;
  const auto width = static_cast<std::int64_t>(use.columns(0));
  if (columns.empty() || !std::ranges::all_of(columns, is_known)) {
    use.ask(0, {merged(asked)});
    return;
  }
  Wishes wishes(width);
  for (std::size_t i = 0; i < columns.size(); ++i)
    wishes[((whole(columns[i]) % width) + width) % width].merge(asked[i % asked.size()]);
  use.ask(0, std::move(wishes));
}

// Empty if they are unknown or too many.
Numbers columns_from(double first, double count, double step = 1) {
  Numbers columns(count <= kMostKeptElements ? whole(count) : 0);
  for (double& column : columns) column = std::exchange(first, first + step);
  return columns;
}

void pass_gathered(const Use& use) {
  if (!is_last_axis(use, use.op.integer("axis", 0))) {
    pass_to_first(use);
    return;
  }
  // A single index takes the last axis away, and the output's columns are then of another axis.
  const bool single = use.known.rank(use.op.input(1)) == 0 && !use.asked().empty();
  pass_to_columns(use, single ? Wishes{merged(use.asked())} : use.asked(),
                  use.known.contents(use.op.input(1)));
}

void pass_sliced(const Use& use) {
  const Numbers starts = use.known.list(use.op, "starts", 1);
  const Numbers axes = use.known.list(use.op, "axes", 3);
  if (starts.empty()) {
    pass_mixed(use);
    return;
  }
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (!is_last_axis(use, i < axes.size() ? whole(axes[i]) : static_cast<std::int64_t>(i)))
      continue;
    const double width = use.size(0, -1);
    const double first =
        is_known(starts[i]) ? std::max(-width, std::min(starts[i], width - 1)) : kUnknown;
    const double step = use.op.input(4) == kNoValue ? 1 : use.known.element(use.op.input(4), i);
    pass_to_columns(use, use.asked(), columns_from(first, use.known.size(use.output(), -1), step));
    return;
  }
  pass_to_first(use);
}

void pass_split(const Use& use) {
  const bool by_columns = is_last_axis(use, use.op.integer("axis", 0));
  double first = 0;
  for (std::size_t i = 0; i < use.op.outputs.size(); ++i) {
    const double width = use.known.size(use.output(i), -1);
    pass_to_columns(use, use.asked(i), columns_from(by_columns ? first : 0, width));
    first += width;
  }
}

void pass_joined(const Use& use) {
  const Wishes& asked = use.asked();
  if (asked.size() <= 1 || !is_last_axis(use, use.op.integer("axis", 1))) {
    pass_to_all<0>(use);
    return;
  }
  double first = 0;
  for (std::size_t operand = 0; operand < use.op.inputs.size(); ++operand) {
    const double end = first + use.size(operand, -1);
    if (end <= static_cast<double>(asked.size()))
      use.ask(operand, {asked.begin() + whole(first), asked.begin() + whole(end)});
    first = end;
  }
}

// What suits the extreme need not suit the rest: the largest of many indices often sets a size.
void pass_extreme(const Use& use) {
  Wish wish = merged(use.asked());
  wish.sizes_table |=
      wish.kind == Kind::kSize && wish.force > Force::kHint && use.op.type == "ReduceMax";
  if (wish.force <= Force::kHint) wish.force = Force::kNone;
  wish.force = std::min(wish.force, Force::kHint);
  use.ask(0, {wish});
}

template <typename Undo>
void pass_undone(const Use& use, std::size_t operand, std::size_t columns, const Undo& undo) {
  const Wishes& asked = use.asked();
  if (asked.empty() || !use.is_open(operand)) return;
  // Arithmetic turns measurements into places in a table, as it does a pixel's brightness.
  const bool measured = is_float(use.known.type(use.op.input(operand)));
  Wishes wishes;
  for (std::size_t column = 0; column < std::max(asked.size(), columns); ++column) {
    const Wish& wish = asked[column % asked.size()];
    wishes.push_back(undo(measured && wish.indexes ? wish.unbounded() : wish, column));
    if (!wishes.back().indexes) wishes.back().lost = wish.table();
  }
  use.ask(operand, std::move(wishes));
}

void pass_negated(const Use& use) {
  pass_undone(use, 0, 1, [](const Wish& wish, std::size_t) { return wish.undone(-1, 0); });
}

Wish inverted(const Wish& wish, double numerator) {
  const double value = numerator / wish.value;
  return std::isfinite(value) && wish.kind != Kind::kLength ? Wish{wish.kind, wish.force, value}
                                                            : Wish{};
}

void pass_inverted(const Use& use) {
  pass_undone(use, 0, 1, [](const Wish& wish, std::size_t) { return inverted(wish, 1); });
}

Wish undo_sum(const Use& use, std::size_t operand, const Wish& wish, double other) {
  const bool subtracts = use.op.type == "Sub";
  if (is_known(other)) {
    if (subtracts && operand == 1) return wish.undone(-1, other);
    const Wish term = wish.undone(1, subtracts ? -other : other);
    // Exporters add a table's size to an index only where that index is negative.
    return term.indexes && term.high < 0 ? Wish{} : term;
  }
  if (subtracts && operand == 1) return {};
  // The first of several positions, of which the last must fit too.
  if (const auto ruler = use.sequences.ruler(use.op.input(1 - operand));
      ruler > 0.0 && !subtracts) {
    Wish first = wish.undone(1, *ruler - 1);
    first.low = wish.low;
    return first;
  }
  // The other term is likely to be a start, and so 0.
  return wish.indexes ? Wish{} : wish.unbounded();
}

Wish undo_product(const Use& use, std::size_t operand, const Wish& wish, double other) {
  // A constant this large is a size that the exporter folded. Sizes are multiplied by strides too.
  const double least_size = is_float(use.known.type(use.op.input(operand))) ? 4 : 64;
  if (!is_known(other)) return {};
  const bool divides = use.op.type == "Div";
  const bool is_size = use.lineage.descent_of(use.op.input(1 - operand)) == Descent::kShapes ||
                       std::abs(other) >= least_size;
  const bool guessed = wish.force >= Force::kOpen && wish.force <= Force::kSequence;
  // Where any size would do, what scales another size leaves that size as it is.
  if (guessed && is_size && (!divides || operand == 1)) return {Kind::kScale, Force::kOpen, 1};
  if (divides && operand == 1) return inverted(wish, other);
  return wish.undone(divides ? 1 / other : other, 0);
}

// Whether an index's bounds may follow from the other operand's elements. Of two inputs that make
// an index together only one is bounded, because the check draws all indices anew at once.
bool is_bounded_by_other(const Use& use, std::size_t operand) {
  const ValueId own = use.op.input(operand);
  const double count = use.known.count(own);
  const double others = use.known.count(use.op.input(1 - operand));
  if (!use.is_open(1 - operand) || others < count) return true;
  // A factor for each index is likelier to be their mask than an index itself.
  if (use.op.type == "Mul" && others > 1) return false;
  return !is_known(use.known.element(own));
}

template <Wish (*Undo)(const Use&, std::size_t, const Wish&, double)>
void pass_computed(const Use& use) {
  for (const std::size_t operand : {0, 1}) {
    const ValueId other = use.op.input(1 - operand);
    const bool bounded = is_bounded_by_other(use, operand);
    pass_undone(use, operand, use.known.contents(other).size(),
                [&](const Wish& wish, std::size_t column) {
                  return Undo(use, operand, bounded ? wish : wish.unbounded(),
                              use.known.element(other, column));
                });
  }
}

bool holds_mask(const Use& use, std::size_t operand) {
  const auto elements = use.known.contents(use.op.input(operand));
  return use.is_open(operand) && elements.size() > 1 &&
         std::ranges::all_of(elements, [](double element) { return element == 0 || element == 1; });
}

// A mask leaves each index as it is, or makes it 0.
void pass_multiplied(const Use& use) {
  if (!merged(use.asked()).indexes || holds_mask(use, 0) == holds_mask(use, 1)) {
    pass_computed<undo_product>(use);
    return;
  }
  const std::size_t mask = holds_mask(use, 0) ? 0 : 1;
  use.ask(mask, {{Kind::kMask, Force::kExact, 1}});
  use.ask(1 - mask, use.asked());
}

constexpr auto kRelayRules = std::to_array<WishRule>({
    {"Abs Carried Cast CastLike Ceil Clip Expand Flatten Floor Identity Pad Relu Reshape Round "
     "Squeeze Tile Unsqueeze View",
     pass_to_first},
    {"And Either Max Min", pass_to_all<0>},
    {"Where", pass_to_all<1>},
    {"GatherElements GatherND Part TopK Transpose", pass_mixed},
    {"Gather", pass_gathered},
    {"Slice", pass_sliced},
    {"Split", pass_split},
    {"Concat", pass_joined},
    {"ReduceMax ReduceMin", pass_extreme},
    {"Neg", pass_negated},
    {"Reciprocal", pass_inverted},
    {"Add Sub", pass_computed<undo_sum>},
    {"Div", pass_computed<undo_product>},
    {"Mul", pass_multiplied},
});

}  // namespace

std::span<const WishRule> relay_rules() { return kRelayRules; }

}  // namespace nnlap::tracing
