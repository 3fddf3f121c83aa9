#include "host/inputs/counterparts.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "core/tensor/quantized.h"
#include "host/inputs/sample_layout.h"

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

// A compiled model does not say which axes of its bound are free. That of the channels seldom is.
Shape likely_shape(const TensorSpec& spec) {
  constexpr std::size_t kRankOfImage = 4;
  Shape shape = spec.shape.value_or(Shape{});
  if (spec.bound && shape.size() >= kRankOfImage) shape[1] = (*spec.bound)[1];
  return shape;
}

// The move that takes channels to the port's fixed end. kNone if neither end is fixed, or both.
ChannelMove move_towards(const TensorSpec& spec) {
  const Shape shape = likely_shape(spec);
  if (shape.size() < 2 || (shape[1] == kFreeDimension) == (shape.back() == kFreeDimension))
    return ChannelMove::kNone;
  return shape[1] == kFreeDimension ? ChannelMove::kToLast : ChannelMove::kToFirst;
}

std::optional<ChannelMove> move_for_input(const Shape& shape, const TensorSpec& source,
                                          const TensorSpec& spec) {
  if (spec.shape && size_of(spec.type) != 0) {
    const Shape likely = likely_shape(spec);
    const bool may_stay = find_channel_move(shape, likely) == ChannelMove::kNone;
    const ChannelMove first = may_stay ? likely_move(source, spec) : move_towards(spec);
    if (const auto move = find_channel_move(shape, likely, first)) return move;
  }
  return move_to_suit(shape, spec);
}

// Without what TensorFlow adds: "serving_default_x:0" is "x".
std::string_view stem_of(std::string_view name) {
  constexpr std::string_view kPrefix = "serving_default_";
  if (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
  if (name.ends_with(":0")) name.remove_suffix(2);
  return name;
}

// The ports in the order of their numbers, if an exporter named them as input_1 and input_2.
std::optional<Pairing> series_of(std::span<const TensorSpec> ports,
                                 std::string_view (*part_of)(std::string_view)) {
  std::map<std::int64_t, std::size_t> by_number;
  std::set<std::string_view> words;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const std::string_view name = part_of(ports[i].name);
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    words.insert(name.substr(0, digits));
    if (const auto number = parse_integer(name.substr(digits))) by_number.emplace(*number, i);
  }
  if (words.size() != 1 || by_number.size() != ports.size()) return std::nullopt;
  constexpr std::array<std::string_view, 7> kExportersWords{
      "input", "inputs", "output", "outputs", "args", "PartitionedCall", "StatefulPartitionedCall"};
  const std::string_view word = words.begin()->substr(0, words.begin()->find_first_of("_:"));
  if (word.size() + 1 < words.begin()->size() || std::ranges::count(kExportersWords, word) == 0)
    return std::nullopt;
  const std::int64_t first = by_number.begin()->first;
  if (first > 1 || by_number.rbegin()->first - first >= std::ssize(ports)) return std::nullopt;
  Pairing order;
  for (const auto& [number, port] : by_number) order.push_back(port);
  return order;
}

std::optional<Pairing> series_of(std::span<const TensorSpec> ports) {
  const auto series = series_of(ports, [](std::string_view name) { return name; });
  return series ? series : series_of(ports, stem_of);
}

// A series may count from 0 or from 1, so its names tell only its order.
Pairing pair_by_name_or_order(std::span<const TensorSpec> ours,
                              std::span<const TensorSpec> theirs) {
  const auto our_series = series_of(ours);
  const auto their_series = series_of(theirs);
  const std::size_t none = theirs.size();
  Pairing pairing(ours.size(), none);
  if (our_series || their_series) {
    for (std::size_t k = 0; k < ours.size(); ++k)
      pairing[our_series ? (*our_series)[k] : k] = their_series ? (*their_series)[k] : k;
    return pairing;
  }
  std::vector<bool> taken(theirs.size());
  const auto pair_where = [&](const auto& match) {
    for (std::size_t i = 0; i < ours.size(); ++i) {
      for (std::size_t j = 0; j < theirs.size() && pairing[i] == none; ++j) {
        if (taken[j] || !match(ours[i].name, theirs[j].name)) continue;
        pairing[i] = j;
        taken[j] = true;
      }
    }
  };
  pair_where([](std::string_view a, std::string_view b) { return stem_of(a) == stem_of(b); });
  pair_where([](std::string_view, std::string_view) { return true; });
  return pairing;
}

// For each of `ours`, the only one of `theirs` that fits. Nothing unless that pairs all off.
std::optional<Pairing> pair_by_fit(std::span<const TensorSpec> ours,
                                   std::span<const TensorSpec> theirs) {
  Pairing pairing;
  std::vector<bool> taken(theirs.size());
  for (const TensorSpec& spec : ours) {
    const auto matches = [&](const TensorSpec& other) { return correspond(spec, other); };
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

// Another model's samples, each converted as it is read.
class AdoptedDataset final : public LaidOutDataset {
 public:
  AdoptedDataset(std::shared_ptr<const Dataset> samples, const Interface& ours,
                 const Interface& theirs, Pairing counterparts)
      : samples_(std::move(samples)),
        ours_(ours.inputs),
        theirs_(theirs.inputs),
        counterparts_(std::move(counterparts)) {}

  std::vector<HeldTensor> at(std::size_t sample) const override {
    const std::vector<HeldTensor> tensors = samples_->at(sample);
    std::vector<HeldTensor> adopted;
    for (std::size_t i = 0; i < ours_.size(); ++i) {
      const HeldTensor& tensor = tensors[counterparts_[i]];
      const TensorSpec& source = theirs_[counterparts_[i]];
      const auto move = move_for_input(tensor->shape, source, ours_[i]);
      if (!move) {
        throw usage_error("{}: one model's {} needs shape {}, but got {}", name_of(sample),
                          Ports{Side::kInput, ours_}.label(i), ours_[i].shape_text(),
                          format_shape(tensor->shape));
      }
      adopted.push_back(in_context(name_of(sample), [&] {
        return stored_as(ours_[i], move_channels(tensor, *move), source);
      }));
    }
    return adopted;
  }

  std::size_t size() const override { return samples_->size(); }
  std::string name_of(std::size_t sample) const override { return samples_->name_of(sample); }
  std::string hash() const override { return samples_->hash(); }
  SampleLayout layout() const override { return layout_of(*samples_); }

 private:
  std::shared_ptr<const Dataset> samples_;
  std::vector<TensorSpec> ours_;
  std::vector<TensorSpec> theirs_;
  Pairing counterparts_;
};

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

ChannelMove likely_move(const TensorSpec& from, const TensorSpec& to) {
  const ChannelMove back = move_towards(from);
  const ChannelMove forth = move_towards(to);
  return back == ChannelMove::kNone || back == forth ? ChannelMove::kNone : forth;
}

std::optional<Pairing> find_counterparts(std::span<const TensorSpec> ours,
                                         std::span<const TensorSpec> theirs) {
  if (ours.size() != theirs.size()) return std::nullopt;
  Pairing declared = pair_by_name_or_order(ours, theirs);
  const auto fits = [&](const TensorSpec& spec, std::size_t j) {
    return correspond(spec, theirs[j]);
  };
  if (std::ranges::equal(ours, declared, fits)) return declared;
  return pair_by_fit(ours, theirs);  // Converters rename ports, and reorder them.
}

std::optional<InputSet> adopt_inputs(const Interface& ours, const Interface& theirs,
                                     const InputSet& inputs) {
  const auto counterparts = find_counterparts(ours.inputs, theirs.inputs);
  const auto outputs = find_counterparts(theirs.outputs, ours.outputs);
  if (!counterparts || (!inputs.feeds.empty() && !outputs)) return std::nullopt;

  InputSet adopted = inputs;
  if (inputs.dataset)
    adopted.dataset = std::make_shared<AdoptedDataset>(inputs.dataset, ours, theirs, *counterparts);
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
      adopted.origins[i].detail = "another model's, converted";
    for (std::size_t sample = 0; sample < inputs.samples.size(); ++sample) {
      const HeldTensor& tensor = inputs.samples[sample][source];
      const auto move = move_for_input(tensor->shape, theirs.inputs[source], spec);
      if (!move) return std::nullopt;
      if (move != ChannelMove::kNone) adopted.origins[i].detail = "another model's, transposed";
      adopted.samples[sample][i] =
          stored_as(spec, move_channels(tensor, *move), theirs.inputs[source]);
    }
  }
  return adopted;
}

}  // namespace nnlap
