#include "host/inputs/counterparts.h"

#include <algorithm>
#include <numeric>

#include "core/tensor/convert.h"
#include "core/tensor/quantized.h"

namespace nnlap {
namespace {

using Pairing = std::vector<std::size_t>;

bool types_correspond(const TensorSpec& a, const TensorSpec& b) {
  return holds_reals(a) ? holds_reals(b) : stored_alike(a, b) || differ_in_width(a, b);
}

// The move after which a tensor of this shape suits `spec`.
std::optional<ChannelMove> move_to_suit(const std::optional<Shape>& shape, const TensorSpec& spec) {
  if (!shape || !spec.shape) return ChannelMove::kNone;
  const auto move = find_channel_move(*shape, *spec.shape);
  return move == ChannelMove::kNone || size_of(spec.type) != 0 ? move : std::nullopt;
}

bool correspond(const TensorSpec& a, const TensorSpec& b) {
  return types_correspond(a, b) && move_to_suit(a.shape, b);
}

// For each of `ours`, the only one of `theirs` that matches it. Nothing unless that pairs all off.
std::optional<Pairing> pair_off(std::span<const TensorSpec> ours,
                                std::span<const TensorSpec> theirs, const auto& match) {
  Pairing pairing;
  std::vector<bool> taken(theirs.size());
  for (const TensorSpec& spec : ours) {
    const auto matches = [&](const TensorSpec& other) { return match(spec, other); };
    if (std::ranges::count_if(theirs, matches) != 1) return std::nullopt;
    pairing.push_back(std::ranges::find_if(theirs, matches) - theirs.begin());
    if (taken[pairing.back()]) return std::nullopt;
    taken[pairing.back()] = true;
  }
  return pairing;
}

HeldTensor stored_as(const TensorSpec& spec, const HeldTensor& tensor, const TensorSpec& source) {
  if (stored_alike(spec, source)) return tensor;
  if (differ_in_width(spec, source)) return HeldTensor(convert(tensor.view(), spec.type));
  return HeldTensor(from_reals(to_reals(tensor.view(), source).view(), spec));
}

}  // namespace

bool stored_alike(const TensorSpec& a, const TensorSpec& b) {
  const Quantization first = a.quantization.value_or(Quantization{});
  const Quantization second = b.quantization.value_or(Quantization{});
  return a.type == b.type && first.scale == second.scale && first.zero_point == second.zero_point;
}

bool differ_in_width(const TensorSpec& a, const TensorSpec& b) {
  const auto is_wide = [](const TensorSpec& spec) {
    return !spec.quantization && (spec.type == ElementType::kI32 || spec.type == ElementType::kI64);
  };
  return a.type != b.type && is_wide(a) && is_wide(b);
}

bool hold_the_same(const TensorSpec& a, const TensorSpec& b) {
  return types_correspond(a, b) && move_to_suit(a.shape, b) == ChannelMove::kNone;
}

std::optional<Pairing> find_counterparts(std::span<const TensorSpec> ours,
                                         std::span<const TensorSpec> theirs) {
  if (ours.size() != theirs.size()) return std::nullopt;
  Pairing by_position(ours.size());
  std::iota(by_position.begin(), by_position.end(), 0);
  const auto same_name = [](const TensorSpec& a, const TensorSpec& b) { return a.name == b.name; };
  const Pairing declared = pair_off(ours, theirs, same_name).value_or(by_position);
  const auto fits = [&](std::size_t i) { return correspond(ours[i], theirs[declared[i]]); };
  if (std::ranges::all_of(by_position, fits)) return declared;
  return pair_off(ours, theirs, correspond);  // Converters rename ports, and reorder them.
}

ChannelMove channel_move_between(const InputSet& ours, const Interface& our_interface,
                                 const Interface& theirs) {
  const Pairing counterparts = find_counterparts(our_interface.inputs, theirs.inputs).value();
  for (std::size_t i = 0; i < counterparts.size(); ++i) {
    const auto move = move_to_suit(ours.samples.front()[i]->shape, theirs.inputs[counterparts[i]]);
    if (move && move != ChannelMove::kNone) return *move;
  }
  return ChannelMove::kNone;
}

std::optional<InputSet> adopt_inputs(const Interface& ours, const Interface& theirs,
                                     const InputSet& inputs) {
  const auto counterparts = find_counterparts(ours.inputs, theirs.inputs);
  const auto outputs = find_counterparts(theirs.outputs, ours.outputs);
  if (!counterparts || (!inputs.feeds.empty() && !outputs)) return std::nullopt;

  InputSet adopted = inputs;
  for (Feed& feed : adopted.feeds) {
    feed = {outputs->at(feed.output),
            static_cast<std::size_t>(std::ranges::find(*counterparts, feed.input) -
                                     counterparts->begin())};
  }
  for (std::size_t i = 0; i < ours.inputs.size(); ++i) {
    const std::size_t source = (*counterparts)[i];
    const TensorSpec& spec = ours.inputs[i];
    adopted.origins[i] = inputs.origins[source];
    if (!stored_alike(spec, theirs.inputs[source]))
      adopted.origins[i].detail = "converted from the first model's";
    for (std::size_t sample = 0; sample < inputs.samples.size(); ++sample) {
      const HeldTensor& tensor = inputs.samples[sample][source];
      const auto move = move_to_suit(tensor->shape, spec);
      if (!move) return std::nullopt;
      if (move != ChannelMove::kNone) adopted.origins[i].detail = "the first model's, transposed";
      adopted.samples[sample][i] =
          stored_as(spec, move_channels(tensor, *move), theirs.inputs[source]);
    }
  }
  return adopted;
}

}  // namespace nnlap
