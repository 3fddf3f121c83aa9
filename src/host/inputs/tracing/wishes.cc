#include "host/inputs/tracing/wishes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <tuple>

#include "core/model/onnx/shape_inference.h"

namespace nnlap::tracing {
namespace {

// Whether the output's shape is unknown for another reason than that an operand's is.
bool hides_shape(const Operator& op, const Estimates& known) {
  const auto has_shape = [&](ValueId id) { return id == kNoValue || is_known(known.count(id)); };
  if (std::ranges::all_of(op.outputs, has_shape)) return false;
  return onnx::find_rule(op.type) == nullptr || std::ranges::all_of(op.inputs, has_shape);
}

// Marks the operands that might be sizes: the few integers that an operator without a rule takes,
// and all the small values that those follow from.
void mark_obscure(const Survey& survey, const Operator& op, bool has_rule,
                  std::vector<bool>& obscure) {
  const Estimates& known = survey.estimates;
  const bool passes = std::ranges::any_of(
      op.outputs, [&](ValueId id) { return survey.lineage.follows_inputs(id) && obscure[id]; });
  if (!passes && (has_rule || !hides_shape(op, known))) return;
  for (const ValueId operand : op.inputs) {
    if (known.count(operand) <= kMostKeptElements && (passes || !is_float(known.type(operand))))
      obscure[operand] = true;
  }
}

}  // namespace

Wish Wish::length(double extent, double slack) {
  return {.kind = Kind::kLength,
          .force = is_known(extent) ? Force::kExact : Force::kSequence,
          .value = extent,
          .slack = slack,
          .ends_prefix = true};
}

Wish Wish::index(double rows, bool follows_shapes) {
  if (!is_known(rows)) return {.low = 0, .indexes = true, .blind = true};
  return {.low = 0, .high = rows - 1, .indexes = true, .shaped = follows_shapes};
}

Wish Wish::hashed(double count) const {
  Wish wish = unbounded();
  wish.indexes = true;
  wish.ids = std::max(count, 1.0);
  return wish;
}

Wish::Table Wish::table() const {
  if (blind || shaped) return Table::kShaped;
  const bool bounded = indexes && (std::isfinite(low) || std::isfinite(high));
  return std::max(lost, bounded ? Table::kWeight : Table::kNone);
}

void Wish::merge(const Wish& other) {
  // Among equals the more exact wins, and then the smaller, which suits both.
  if (other.force > force ||
      (other.force == force && std::tie(other.slack, other.value) < std::tie(slack, value))) {
    std::tie(kind, force, value, slack, axis) =
        std::tie(other.kind, other.force, other.value, other.slack, other.axis);
  }
  low = std::max(low, other.low);
  high = std::min(high, other.high);
  ids = std::max(ids, other.ids);
  lost = std::max(lost, other.lost);
  indexes |= other.indexes;
  sorted |= other.sorted;
  blind |= other.blind;
  shaped |= other.shaped;
  ends_prefix |= other.ends_prefix;
  if (std::tie(other.polarity.evidence, other.polarity.keeps) >
      std::tie(polarity.evidence, polarity.keeps))
    polarity = other.polarity;
  sizes_table |= other.sizes_table;
  obscure |= other.obscure;
}

Wish Wish::undone(double factor, double offset) const {
  if (factor == 0 || !std::isfinite(factor) || !std::isfinite(offset)) return {};
  const auto undo = [&](double number) { return (number - offset) / factor; };
  Wish wish = *this;
  wish.value = undo(value);
  wish.polarity.keeps = undo(polarity.keeps);
  std::tie(wish.low, wish.high) = std::minmax({undo(low), undo(high)});
  if (std::abs(factor) != 1) wish.slack = (slack + 1) / std::abs(factor);
  return wish;
}

Wish merged(const Wishes& wishes) {
  Wish all;
  for (const Wish& wish : wishes) all.merge(wish);
  return all;
}

double guess_for(std::size_t attempt, Numbers guesses) {
  std::erase_if(guesses, [](double guess) { return !is_known(guess) || guess <= 0; });
  if (guesses.empty()) return 1;
  return attempt + 1 < kAttempts && attempt < guesses.size() ? guesses[attempt] : guesses.back();
}

std::size_t Use::columns(std::size_t operand) const {
  const double width = size(operand, -1);
  return width >= 1 && width <= kMostKeptElements ? whole(width) : 1;
}

ValueId Use::source(std::size_t operand) const {
  const auto input = sequences.source_of(op.input(operand));
  return input ? outline_->inputs[*input] : kNoValue;
}

const Wishes& Use::asked(std::size_t index) const {
  static const Wishes none;
  return output(index) == kNoValue ? none : (*wishes_)[output(index)];
}

void Use::ask(std::size_t operand, Wishes wishes) const {
  if (wishes.empty() || !is_open(operand)) return;
  if (wishes.size() != columns(operand)) wishes = {merged(wishes)};
  Wishes& earlier = (*wishes_)[op.input(operand)];
  if (earlier.size() < wishes.size()) std::swap(earlier, wishes);
  for (std::size_t i = 0; !wishes.empty() && i < earlier.size(); ++i)
    earlier[i].merge(wishes[i % wishes.size()]);
}

std::vector<Wishes> find_wishes(const Survey& survey, std::size_t attempt) {
  using Rules = TypeIndex<WishRule>;
  static const std::array tables{Rules(lookup_rules()),    Rules(demand_rules()),
                                 Rules(threshold_rules()), Rules(mask_rules()),
                                 Rules(hash_rules()),      Rules(relay_rules())};
  std::vector<Wishes> by_value(survey.outline.specs.size());
  std::vector<bool> obscure(by_value.size());
  for (const Operator& op : std::views::reverse(survey.outline.operators)) {
    if (std::ranges::none_of(op.inputs,
                             [&](ValueId id) { return survey.lineage.follows_inputs(id); }))
      continue;
    bool has_rule = false;
    for (const Rules& rules : tables) {
      const WishRule* const rule = rules.find(op);
      if (rule != nullptr) rule->apply({survey, op, attempt, by_value});
      has_rule |= rule != nullptr;
    }
    mark_obscure(survey, op, has_rule, obscure);
  }
  std::vector<Wishes> by_input;
  for (const ValueId input : survey.outline.inputs) {
    Wishes& wishes = by_input.emplace_back(by_value[input]);
    if (!obscure[input]) continue;
    if (wishes.empty()) wishes.emplace_back();
    wishes.front().obscure = true;
  }
  return by_input;
}

}  // namespace nnlap::tracing
