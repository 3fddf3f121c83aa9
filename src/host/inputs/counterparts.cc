#include "host/inputs/counterparts.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/tensor/quantized.h"
#include "host/inputs/conform.h"

namespace nnlap {

bool stored_alike(const TensorSpec& a, const TensorSpec& b) {
  const Quantization first = a.quantization.value_or(Quantization{});
  const Quantization second = b.quantization.value_or(Quantization{});
  return a.type == b.type && first.scale == second.scale && first.zero_point == second.zero_point;
}

bool hold_the_same(const TensorSpec& a, const TensorSpec& b) {
  const auto agree = [](std::int64_t x, std::int64_t y) {
    return x == y || x == kFreeDimension || y == kFreeDimension;
  };
  if (a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, agree)) return false;
  return holds_reals(a) ? holds_reals(b) : stored_alike(a, b);
}

std::optional<std::vector<std::size_t>> find_counterparts(std::span<const TensorSpec> ours,
                                                          std::span<const TensorSpec> theirs) {
  if (ours.size() != theirs.size()) return std::nullopt;
  std::vector<std::size_t> by_position(ours.size());
  std::iota(by_position.begin(), by_position.end(), 0);
  std::vector<std::size_t> by_name;
  for (const TensorSpec& spec : ours)
    by_name.push_back(std::ranges::find(theirs, spec.name, &TensorSpec::name) - theirs.begin());
  std::vector<std::size_t> pairing =
      std::ranges::is_permutation(by_name, by_position) ? by_name : by_position;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (!hold_the_same(ours[i], theirs[pairing[i]])) return std::nullopt;
  }
  return pairing;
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
    const bool alike = stored_alike(spec, theirs.inputs[source]);
    adopted.origins[i] = inputs.origins[source];
    if (!alike) adopted.origins[i].detail = "converted from the first model's";
    for (std::size_t sample = 0; sample < inputs.samples.size(); ++sample) {
      const HeldTensor& tensor = inputs.samples[sample][source];
      if (!allows(spec, tensor->shape)) return std::nullopt;
      adopted.samples[sample][i] =
          alike
              ? tensor
              : HeldTensor(from_reals(to_reals(tensor.view(), theirs.inputs[source]).view(), spec));
    }
  }
  return adopted;
}

}  // namespace nnlap
