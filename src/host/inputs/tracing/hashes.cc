// The operators that hash an id into a table. Any id is then valid, so the table must not bound it:
// undoing a product with a large prime would leave only 0, on which a wrong hash is right.

#include <algorithm>
#include <array>
#include <cmath>

#include "host/inputs/tracing/wishes.h"

namespace nnlap::tracing {
namespace {

template <typename Undo>
void ask_by_column(const Use& use, std::size_t operand, const Undo& undo) {
  const Wishes& asked = use.asked();
  if (asked.empty()) return;
  const ValueId other = use.op.input(1 - operand);
  Wishes wishes;
  for (std::size_t i = 0; i < std::max(asked.size(), use.known.contents(other).size()); ++i)
    wishes.push_back(undo(asked[i % asked.size()], use.known.element(other, i)));
  use.ask(operand, std::move(wishes));
}

// Whether every number below `count` will do. What cannot be worked out is taken to be made for its
// table, if it is a constant or the table is a weight.
bool admits_all_below(const Wish& wish, double count, bool count_is_open) {
  if (count <= 0 || wish.sorted || wish.sizes_table || wish.lost == Wish::Table::kShaped)
    return false;
  if (!is_known(count)) return !count_is_open && (wish.indexes || wish.lost != Wish::Table::kNone);
  if (!wish.indexes) return wish.lost == Wish::Table::kWeight;
  return !wish.blind && wish.low <= 0 && wish.high >= count - 1;
}

// Many numbers leave the same remainder, so any other wish for the dividend comes first.
Wish undo_remainder(Wish wish, double divisor, bool divisor_is_open) {
  wish.force = std::min(wish.force, Wish::Force::kHint);
  if (wish.is_hashed()) return wish;
  if (admits_all_below(wish, divisor, divisor_is_open))
    return wish.hashed(is_known(divisor) ? 2 * divisor : 1);
  return wish.indexes ? wish : wish.unbounded();
}

void pass_remainder(const Use& use) {
  ask_by_column(use, 0, [&](const Wish& wish, double divisor) {
    return undo_remainder(wish, divisor, use.is_open(1));
  });
}

void pass_low_bits(const Use& use) {
  for (const std::size_t operand : {0, 1}) {
    if (use.is_open(1 - operand)) continue;
    ask_by_column(use, operand, [](const Wish& wish, double mask) {
      return undo_remainder(wish, mask + 1, false);
    });
  }
}

void pass_shifted(const Use& use) {
  const Attribute* const direction = use.op.attribute("direction");
  const bool left = direction != nullptr && direction->text == "LEFT";
  const ElementType type = use.known.type(use.op.input(0));
  const double values = kind_of(type) == ElementKind::kUnsigned
                            ? std::ldexp(1, static_cast<int>(8 * size_of(type)))
                            : Wish::kEndless;
  ask_by_column(use, 0, [&](const Wish& wish, double bits) {
    if (!wish.indexes || !is_known(bits)) return Wish{.lost = wish.table()};
    const double factor = std::exp2(left ? bits : -bits);
    if (wish.is_hashed()) return wish.hashed(wish.ids / factor);
    // A multiplicative hash keeps the high bits of its product.
    if (!left && admits_all_below(wish, values * factor, false)) return wish.hashed(1);
    return wish.undone(factor, 0);
  });
}

// Terms that are mixed into a hash need not be known, and each of them may be an id.
void pass_mixed_in(const Use& use) {
  for (const std::size_t operand : {0, 1}) {
    // An input that multiplies ids is likelier to be their mask.
    if (is_float(use.known.type(use.op.input(operand))) ||
        (use.op.type == "Mul" && use.is_open(1 - operand)))
      continue;
    ask_by_column(use, operand, [](const Wish& wish, double) {
      return wish.is_hashed() ? Wish{}.hashed(wish.ids) : Wish{};
    });
  }
}

void pass_quotient(const Use& use) {
  if (is_float(use.known.type(use.op.input(0)))) return;
  ask_by_column(use, 0, [](const Wish& wish, double divisor) {
    return wish.is_hashed() ? Wish{}.hashed(wish.ids * std::fmax(std::abs(divisor), 1)) : Wish{};
  });
}

constexpr auto kHashRules = std::to_array<WishRule>({
    {"Mod", pass_remainder},
    {"BitwiseAnd", pass_low_bits},
    {"BitShift", pass_shifted},
    {"Add BitwiseOr BitwiseXor Mul Sub", pass_mixed_in},
    {"Div", pass_quotient},
});

// Finds x - x / n * n.
class RemainderSearch {
 public:
  explicit RemainderSearch(const Outline& outline)
      : outline_(&outline), producers_(outline.specs.size()) {}

  // Operators must come in order.
  void add(const Operator& op) {
    if (op.outputs.size() == 1 && op.outputs.front() != kNoValue)
      producers_[op.outputs.front()] = &op;
  }

  // The n, or kNoValue if the difference is no remainder.
  ValueId divisor_of(const Operator& difference) const {
    const Operator* const product = made_by(uncast(difference.input(1)), "Mul");
    for (std::size_t side = 0; product != nullptr && side < 2; ++side) {
      ValueId rounded = uncast(product->input(side));
      if (const Operator* const floor = made_by(rounded, "Floor")) rounded = floor->input(0);
      const Operator* const quotient = made_by(rounded, "Div");
      if (quotient != nullptr && are_equal(quotient->input(0), difference.input(0)) &&
          are_equal(quotient->input(1), product->input(1 - side)))
        return product->input(1 - side);
    }
    return kNoValue;
  }

 private:
  const Operator* made_by(ValueId id, std::string_view types) const {
    const Operator* const op = id == kNoValue ? nullptr : producers_[id];
    return op != nullptr && is_any_of(*op, types) ? op : nullptr;
  }

  ValueId uncast(ValueId id) const {
    constexpr int kMostCasts = 4;
    for (int i = 0; i < kMostCasts; ++i) {
      if (const Operator* const cast = made_by(id, "Cast CastLike Identity")) id = cast->input(0);
    }
    return id;
  }

  // Exporters write a constant anew for each use.
  bool are_equal(ValueId one, ValueId other) const {
    const ValueId a = uncast(one);
    const ValueId b = uncast(other);
    if (a == kNoValue || b == kNoValue) return false;
    return a == b || (outline_->contents[a] && outline_->contents[a] == outline_->contents[b]);
  }

  const Outline* outline_;
  std::vector<const Operator*> producers_;  // By value.
};

}  // namespace

std::span<const WishRule> hash_rules() { return kHashRules; }

void fold_remainders(Outline& outline) {
  RemainderSearch search(outline);
  for (Operator& op : outline.operators) {
    if (const ValueId divisor = op.type == "Sub" ? search.divisor_of(op) : kNoValue;
        divisor != kNoValue) {
      op.type = "Mod";
      op.inputs = {op.input(0), divisor};
    }
    search.add(op);
  }
}

}  // namespace nnlap::tracing
