// The operators that address a table, and how far their indices may go.

#include <algorithm>
#include <array>
#include <cmath>

#include "host/inputs/tracing/wishes.h"

namespace nnlap::tracing {
namespace {

// What is scattered into is as large as the model's data, even where it starts as a constant.
Wish index_into(const Use& use, std::size_t table, std::int64_t axis) {
  const bool is_weight = use.lineage.descent_of(use.op.input(table)) == Descent::kConstants &&
                         !contains(use.op.type, "Scatter");
  return Wish::index(use.size(table, axis), !is_weight);
}

template <std::size_t Indices, std::size_t Table, std::int64_t Axis>
void look_up(const Use& use) {
  if (use.op.input(Table) != kNoValue) use.ask(Indices, {index_into(use, Table, Axis)});
}

void along_axis(const Use& use) {
  use.ask(1, {index_into(use, 0, use.op.integer("axis", use.op.integer("gather_axis", 0)))});
}

// Each column of the indices addresses another axis. Without their number, any axis may be meant.
void by_coordinates(const Use& use) {
  const std::int64_t rank = use.known.rank(use.op.input(0));
  const std::int64_t first =
      std::clamp<std::int64_t>(use.op.integer("batch_dims", 0), 0, std::max<std::int64_t>(rank, 0));
  const double depth = use.size(1, -1);
  const std::int64_t end = is_known(depth) ? std::min(first + whole(depth), rank) : rank;
  Wishes wishes{index_into(use, 0, first)};
  for (std::int64_t axis = first + 1; axis < end; ++axis)
    wishes.push_back(index_into(use, 0, axis));
  use.ask(1, std::move(wishes));
}

void embed_and_normalise(const Use& use) {
  look_up<0, 2, 0>(use);
  look_up<1, 4, 0>(use);
  look_up<8, 3, 0>(use);
}

void one_hot(const Use& use) {
  use.ask(0, {Wish::index(use.known.element(use.op.input(1)), false)});
}

// Without a number of segments, the ids must rise by no more than 1 at a time.
void into_segments(const Use& use) {
  const bool counted = use.op.input(2) != kNoValue;
  Wish wish = Wish::index(
      counted ? use.known.element(use.op.input(2)) : std::ceil(use.size(1, 0) / kRowsInSegment),
      true);
  wish.sorted = !counted;
  use.ask(1, {wish});
}

void update_window(const Use& use) {
  Wishes wishes;
  for (std::int64_t axis = 0; axis < use.known.rank(use.op.input(0)); ++axis)
    wishes.push_back(Wish::index(use.size(0, axis) - use.size(1, axis) + 1, true));
  use.ask(2, std::move(wishes));
}

void update_cache(const Use& use) {
  const std::int64_t axis = use.op.integer("axis", -2);
  use.ask(2, {Wish::index(use.size(0, axis) - use.size(1, axis) + 1, true)});
}

constexpr auto kLookupRules = std::to_array<WishRule>({
    {"Gather GatherElements Scatter ScatterElements com.microsoft:GatherBlockQuantized",
     along_axis},
    {"GatherND ScatterND com.microsoft:GatherND", by_coordinates},
    {"SequenceAt", look_up<1, 0, 0>},
    {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", look_up<1, 0, 1>},
    {"ai.onnx.ml:ArrayFeatureExtractor", look_up<1, 0, -1>},
    {"RoiAlign", look_up<2, 0, 0>},
    {"RotaryEmbedding", look_up<3, 1, 0>},
    {"com.microsoft:RotaryEmbedding", look_up<1, 2, 0>},
    {"com.microsoft:EmbedLayerNormalization", embed_and_normalise},
    {"OneHot", one_hot},
    {"Segments", into_segments},
    {"DYNAMIC_UPDATE_SLICE", update_window},
    {"TensorScatter", update_cache},
});

}  // namespace

std::span<const WishRule> lookup_rules() { return kLookupRules; }

}  // namespace nnlap::tracing
