// The operators that take a length or a size, and the values that suit them.
// docs/tensors.md lists the likely ones.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "host/inputs/tracing/wishes.h"

namespace nnlap::tracing {
namespace {

using Kind = InputRole::Kind;
using Force = Wish::Force;

constexpr double kLikelySide = 512;
constexpr double kLikelyCount = 64;
constexpr double kLikelyTurns = 16;
constexpr double kLikelyTop = 10;

// A guess keeps a tensor within these numbers of elements.
constexpr double kMostResized = 0x1p25;
constexpr double kMostFilled = 0x1p20;

Wish exact_size(double size) { return {Kind::kSize, Force::kExact, size}; }
Wish open_size(double size = kLikelyCount) { return {Kind::kSize, Force::kOpen, size}; }

template <typename WishAt>
void ask_each_column(const Use& use, std::size_t operand, const WishAt& wish_at) {
  if (!use.is_open(operand)) return;
  Wishes wishes;
  for (std::int64_t column = 0; std::cmp_less(column, use.columns(operand)); ++column)
    wishes.push_back(wish_at(column));
  use.ask(operand, std::move(wishes));
}

bool is_settled(const Use& use, std::size_t operand, std::int64_t column) {
  return is_known(use.known.element(use.op.input(operand), column));
}

std::int64_t count_unsettled(const Use& use, std::size_t operand) {
  std::int64_t count = 0;
  for (std::int64_t column = 0; std::cmp_less(column, use.columns(operand)); ++column)
    count += is_settled(use, operand, column) ? 0 : 1;
  return count;
}

// Lengths.

void recur(const Use& use) {
  use.ask(4, {Wish::length(use.size(0, use.op.integer("layout", 0) == 0 ? 0 : 1))});
}

void reverse_rows(const Use& use) {
  use.ask(1, {Wish::length(use.size(0, use.op.integer("time_axis", 0)))});
}

// A cache of a fixed size is taken to be full.
void attend_in_groups(const Use& use) {
  double total = use.known.size(use.output(1), 2);
  if (!is_known(total)) total = use.size(0, 1) + (use.op.input(3) == kNoValue ? 0 : use.size(3, 2));
  use.ask(5, {Wish::length(total - 1)});
  use.ask(6, {Wish::length(total)});
}

// The operand holds a length for each row, or else a mask.
template <std::size_t Operand, std::size_t Keys>
void attend_to(const Use& use) {
  const std::size_t keys = use.op.input(Keys) == kNoValue ? 0 : Keys;
  const bool by_heads = use.known.rank(use.op.input(keys)) == 4;
  use.ask(Operand, {use.known.rank(use.op.input(Operand)) == 1
                        ? Wish::length(use.size(keys, by_heads ? 2 : 1))
                        : Wish{Kind::kMask, Force::kExact, 1}});
}

// A weight that is sliced or counted through has room for the longest sequence, not for this one.
Wish length_within(double extent, bool follows_shapes) {
  Wish wish = Wish::length(follows_shapes ? extent : kUnknown);
  if (is_known(extent)) wish.high = extent;
  return wish;
}

void slice_between(const Use& use) {
  const Numbers axes = use.known.list(use.op, "axes", 3);
  const auto extent = [&](std::int64_t column) {
    if (use.op.input(3) == kNoValue || (use.is_open(3) && !is_settled(use, 3, column)))
      return use.size(0, column);
    return column < std::ssize(axes) && is_known(axes[column]) ? use.size(0, whole(axes[column]))
                                                               : kUnknown;
  };
  ask_each_column(use, 1, [&](std::int64_t column) {
    Wish start{Kind::kSize, Force::kStart, 0};
    if (is_known(extent(column))) start.high = extent(column);
    return start;
  });
  ask_each_column(use, 2, [&](std::int64_t column) {
    Wish end = length_within(extent(column),
                             use.lineage.descent_of(use.op.input(0)) != Descent::kConstants);
    end.ends_prefix = !use.is_open(1) || is_settled(use, 1, column);
    return end;
  });
  ask_each_column(use, 3,
                  [](std::int64_t column) { return exact_size(static_cast<double>(column)); });
  use.ask(4, {exact_size(1)});
}

void count_up(const Use& use) {
  const Wish counted = merged(use.asked());
  const double rows = std::isfinite(counted.high) ? counted.high + 1 : kUnknown;
  use.ask(0, {likely_size(0)});
  use.ask(1, {counted.indexes ? length_within(rows, counted.shaped) : open_size()});
  use.ask(2, {exact_size(1)});
}

// Sizes.

template <std::size_t Operand>
void fill_shape(const Use& use) {
  const auto rank = static_cast<std::int64_t>(use.columns(Operand));
  const double side = std::floor(
      std::pow(kMostFilled,
               1 / static_cast<double>(std::max<std::int64_t>(count_unsettled(use, Operand), 1))));
  ask_each_column(use, Operand, [&](std::int64_t column) {
    // An axis that Expand's operand already has cannot be stretched.
    if (const double own = use.size(0, column - rank); Operand == 1 && own > 1)
      return exact_size(own);
    Wish wish = open_size(std::min(side, kLikelyCount));
    wish.axis = column - rank;
    return wish;
  });
}

// The shorter side of the grid of so many cells that is nearest to a square.
double squarest_side(double cells) {
  double side = std::floor(std::sqrt(std::min(cells, kMostResized)));
  while (side > 1 && std::fmod(cells, side) != 0) --side;
  return side;
}

// The cells of the grid whose sides are a Reshape's two open sizes; unknown if they are no grid.
double grid_cells(const Use& use, double left, bool has_rest) {
  const auto columns = static_cast<std::int64_t>(use.columns(1));
  const std::int64_t rank = use.known.rank(use.op.input(0));
  if (count_unsettled(use, 1) != 2 || rank == columns) return kUnknown;
  std::int64_t first = 0;
  while (is_settled(use, 1, first)) ++first;
  if (!has_rest) return use.size(0, first) * use.size(0, first + 1) == left ? kUnknown : left;
  // Beside a size of -1, the sides can only be told if they take the place of one axis.
  const bool unfolds = first > 0 && columns > rank && !is_settled(use, 1, first + 1);
  return unfolds && std::fmod(left, use.size(0, first)) == 0 ? use.size(0, first) : kUnknown;
}

// Shares the elements out among the sizes that are open: evenly for a grid, or else as the operand
// has them.
void reshape_to(const Use& use) {
  double left = use.known.count(use.op.input(0));
  bool has_rest = false;
  for (std::int64_t column = 0; std::cmp_less(column, use.columns(1)); ++column) {
    const double size = use.known.element(use.op.input(1), column);
    has_rest |= size < 0;
    if (size >= 0) left /= size == 0 ? use.size(0, column) : size;
  }
  const double cells = grid_cells(use, left, has_rest);
  if (is_known(cells)) {
    left = cells;
    has_rest = false;
  }
  std::int64_t open = count_unsettled(use, 1);
  ask_each_column(use, 1, [&](std::int64_t column) {
    if (is_settled(use, 1, column)) return Wish{};
    if (!std::isfinite(left)) return hint(Kind::kSize, 1);
    const auto divides = [&](double size) { return size >= 1 && std::fmod(left, size) == 0; };
    const std::array sizes{
        use.known.size(use.output(), column), --open == 0 && !has_rest ? left : kUnknown,
        is_known(cells) ? use.guess({squarest_side(cells), use.size(0, column)}) : kUnknown,
        use.size(0, column)};
    const auto* const found = std::ranges::find_if(sizes, divides);
    const double size = found == sizes.end() ? 1 : *found;
    left /= size;
    return exact_size(size);
  });
}

// The sizes are those of the axes that the operator names, or else of the last ones.
void keep_extents(const Use& use) {
  const Numbers axes = use.known.list(use.op, "axes", kNoValue);
  const auto columns = static_cast<std::int64_t>(use.columns(1));
  ask_each_column(use, 1, [&](std::int64_t column) {
    const double own =
        use.size(0, column < std::ssize(axes) ? whole(axes[column]) : column - columns);
    return is_known(own) ? likely_size(own) : open_size();
  });
}

// The shape is that of a batch of images, with one for each matrix.
void span_grid(const Use& use) {
  ask_each_column(use, 1, [&](std::int64_t column) {
    if (column >= 2) return open_size();
    return likely_size(column == 0 ? use.guess({use.size(0, 0)}) : 1);
  });
}

// The image is as large as the blocks cover, if they lie in a grid.
void fold_blocks(const Use& use) {
  const double blocks = use.size(0, -1);
  const auto sides = static_cast<std::int64_t>(use.columns(1));
  const auto setting = [&](std::string_view name, std::int64_t index, double usual) {
    const Numbers numbers = use.known.list(use.op, name, kNoValue);
    return index < std::ssize(numbers) ? numbers[index] : usual;
  };
  ask_each_column(use, 1, [&](std::int64_t column) {
    const double rows = sides == 2 ? squarest_side(blocks) : 1;
    const double along = column + 1 == sides ? blocks / rows : rows;
    const double block = use.known.element(use.op.input(2), column);
    const double size = ((along - 1) * setting("strides", column, 1)) +
                        ((block - 1) * setting("dilations", column, 1)) + 1 -
                        setting("pads", column, 0) - setting("pads", column + sides, 0);
    return size >= 1 ? exact_size(size) : hint(Kind::kSize, 1);
  });
}

void split_into(const Use& use) {
  const double extent = use.size(0, use.op.integer("axis", 0));
  const auto parts = static_cast<double>(use.columns(1));
  ask_each_column(use, 1, [&](std::int64_t column) {
    const auto end = [&](std::int64_t part) {
      return std::floor(extent * static_cast<double>(part) / parts);
    };
    return is_known(extent) ? exact_size(end(column + 1) - end(column)) : hint(Kind::kSize, 1);
  });
}

// The columns of Resize's sizes or scales.
class Resizing {
 public:
  Resizing(const Use& use, std::size_t operand)
      : use_(&use), operand_(operand), axes_(use.known.list(use.op, "axes", kNoValue)) {}

  std::int64_t axis_of(std::int64_t column) const {
    return column < std::ssize(axes_) ? whole(axes_[column]) : column;
  }

  // Where the caller gives every column, the first two are the batch and the channels.
  bool is_spatial(std::int64_t column) const {
    const std::size_t columns = use_->columns(operand_);
    if (std::cmp_less(count_unsettled(*use_, operand_), columns))
      return !is_settled(*use_, operand_, column);
    return columns <= 2 || axis_of(column) >= 2 || axis_of(column) < 0;
  }

  double likely_side() const {
    double others = use_->known.count(use_->op.input(0));
    double sides = 0;
    for (std::int64_t column = 0; std::cmp_less(column, use_->columns(operand_)); ++column) {
      if (!is_spatial(column)) continue;
      others /= use_->size(0, axis_of(column));
      ++sides;
    }
    double side = kLikelySide;
    while (side > 1 && (is_known(others) ? others : 1) * std::pow(side, sides) > kMostResized)
      side /= 2;
    return side;
  }

 private:
  const Use* use_;
  std::size_t operand_;
  Numbers axes_;
};

// A map that was made from a larger image most likely goes back to that image's size.
void resize_to(const Use& use) {
  const Resizing sizes(use, 3);
  ask_each_column(use, 3, [&](std::int64_t column) {
    const std::int64_t axis = sizes.axis_of(column);
    const double own = use.size(0, axis);
    if (!sizes.is_spatial(column)) return likely_size(use.guess({own}));
    const double declared = use.known.size(use.output(), axis);
    const bool alike = use.known.rank(use.source(0)) == use.known.rank(use.op.input(0));
    const double image = alike ? use.known.size(use.source(0), axis) : kUnknown;
    return likely_size(
        use.guess({declared > 1 ? declared : kUnknown, image > own ? image : kUnknown,
                   sizes.likely_side(), 2 * own, own}));
  });
  const std::size_t operand = use.op.inputs.size() == 2 ? 1 : 2;
  const Resizing scales(use, operand);
  ask_each_column(use, operand, [&](std::int64_t column) {
    return Wish{Kind::kScale, Force::kLikely,
                scales.is_spatial(column) ? use.guess({1, 2, 0.5, 4, 0.25, 1}) : 1};
  });
}

void tile_by(const Use& use) { use.ask(1, {likely_size(use.guess({2, 1}))}); }

void pad_by(const Use& use) { use.ask(1, {likely_size(0)}); }

void take_top(const Use& use) {
  const double scores = use.size(0, use.op.integer("axis", -1));
  Wish wish = likely_size(is_known(scores) ? kLikelyTop : 1);
  if (is_known(scores)) wish.high = scores;
  use.ask(1, {wish});
}

template <std::size_t Operand>
void take_count(const Use& use) {
  use.ask(Operand, {open_size()});
}

void transform_frames(const Use& use) {
  const double frame = use.guess({use.size(2, 0), std::fmin(kLikelySide, use.size(0, 1))});
  use.ask(1, {likely_size(std::ceil(frame / 4))});
  use.ask(3, {likely_size(frame)});
}

// The count reaches the limit that a condition compares with, by way of `compare`.
void repeat(const Use& use) {
  for (std::size_t operand = 0; operand < use.op.inputs.size(); ++operand)
    use.ask(operand, {likely_size(kLikelyTurns)});
}

constexpr auto kDemandRules = std::to_array<WishRule>({
    {"GRU LSTM RNN com.microsoft:DynamicQuantizeLSTM", recur},
    {"ReverseSequence", reverse_rows},
    {"com.microsoft:GroupQueryAttention", attend_in_groups},
    {"com.microsoft:Attention", attend_to<3, 0>},
    {"com.microsoft:MultiHeadAttention", attend_to<4, 1>},
    {"com.microsoft:QAttention", attend_to<5, 0>},
    {"Attention", attend_to<6, 1>},
    {"com.microsoft:EmbedLayerNormalization", attend_to<7, 0>},
    {"Slice", slice_between},
    {"Range", count_up},
    {"ConstantOfShape", fill_shape<0>},
    {"Expand", fill_shape<1>},
    {"Reshape", reshape_to},
    {"Split SplitToSequence", split_into},
    {"CenterCropPad RFFT2D", keep_extents},
    {"AffineGrid", span_grid},
    {"Col2Im", fold_blocks},
    {"Resize Upsample", resize_to},
    {"Tile", tile_by},
    {"Pad", pad_by},
    {"TopK", take_top},
    {"BlackmanWindow HammingWindow HannWindow", take_count<0>},
    {"DFT OneHot", take_count<1>},
    {"Segments", take_count<2>},
    {"STFT", transform_frames},
    {"Loop", repeat},
});

}  // namespace

std::span<const WishRule> demand_rules() { return kDemandRules; }

}  // namespace nnlap::tracing
