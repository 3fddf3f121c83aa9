#include "host/inputs/tracing/lineage.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace nnlap::tracing {
namespace {

// The operands whose elements decide how much an operator does, as digits.
struct Steering {
  std::string_view types;
  std::string_view operands;
};

constexpr auto kSteerings = std::to_array<Steering>({
    {"BlackmanWindow ConstantOfShape HammingWindow HannWindow If IF NonZero StringSplit Unique "
     "WHERE com.microsoft:Tokenizer",
     "0"},
    {"AffineGrid CenterCropPad Col2Im Compress DFT Expand MaxRoiPool OneHot Pad RFFT2D Tile TopK "
     "Upsample",
     "1"},
    {"Loop Range", "012"},
    {"NonMaxSuppression", "01234"},
    {"TFLite_Detection_PostProcess", "01"},
    {"Resize", "23"},
    {"STFT", "13"},
    {"GRU LSTM RNN", "4"},
});

bool reads_only_shapes(const Operator& op) {
  return is_any_of(op, "Shape Size RandomNormalLike RandomUniformLike EyeLike RANK ZEROS_LIKE");
}

// The operands whose elements reach the outputs.
std::span<const ValueId> sources_of(const Operator& op) {
  const std::span<const ValueId> all = op.inputs;
  if (reads_only_shapes(op)) return {};
  return op.type == "CastLike" && !all.empty() ? all.first(1) : all;
}

class SteeringSearch {
 public:
  explicit SteeringSearch(const Outline& outline)
      : outline_(&outline), producers_(outline.specs.size()), steered_(outline.specs.size()) {
    for (const Operator& op : outline.operators) {
      for (const ValueId output : op.outputs) {
        if (output != kNoValue) producers_[output] = &op;
      }
    }
    // The last comes first, because it is likelier to decide the size of an output.
    for (const Operator& op : std::views::reverse(outline.operators)) {
      for (const ValueId operand : steering_operands(op)) spread(operand, op);
    }
  }

  std::string steered_by(ValueId id) const {
    return steered_[id] != nullptr ? steered_[id]->name : "";
  }

 private:
  std::vector<ValueId> steering_operands(const Operator& op) const {
    static const TypeIndex<Steering> steerings(kSteerings);
    if (op.type == "Slice") return extent_operands(op);
    if (op.type == "Segments") return {op.inputs.empty() ? kNoValue : op.inputs.back()};
    if (op.type == "Resize" && op.inputs.size() == 2) return {op.input(1)};
    // Without a ratio, a box is sampled about once for each of its pixels.
    if (op.type == "RoiAlign" && op.integer("sampling_ratio", 0) <= 0) return {op.input(1)};
    std::vector<ValueId> operands;
    if (const Steering* const steering = steerings.find(op)) {
      for (const char digit : steering->operands) operands.push_back(op.input(digit - '0'));
    }
    return operands;
  }

  // A window of a fixed size costs the same wherever it starts.
  std::vector<ValueId> extent_operands(const Operator& slice) const {
    const ValueId start = origin_of(slice.input(1));
    const ValueId end = origin_of(slice.input(2));
    const Operator* const sum = end == kNoValue ? nullptr : producers_[end];
    if (sum != nullptr && sum->type == "Add") {
      if (origin_of(sum->input(0)) == start) return {sum->input(1)};
      if (origin_of(sum->input(1)) == start) return {sum->input(0)};
    }
    return {start, end};
  }

  // The value before the few casts and reshapes that exporters put in front of an operand.
  ValueId origin_of(ValueId id) const {
    constexpr int kMostViews = 8;
    for (int i = 0; i < kMostViews && id != kNoValue && producers_[id] != nullptr; ++i) {
      const Operator& op = *producers_[id];
      if (is_any_of(op, "Cast CastLike Identity Reshape Squeeze Unsqueeze") ||
          (op.type == "Concat" && op.inputs.size() == 1)) {
        id = op.input(0);
      } else if (const ValueId packed = packed_element(op); packed != kNoValue) {
        id = packed;
      }
    }
    return id;
  }

  // What a Gather takes from a row of single elements, which is how TFLite passes a slice's bounds.
  ValueId packed_element(const Operator& op) const {
    if (op.type != "Gather" || op.input(0) == kNoValue || op.input(1) == kNoValue) return kNoValue;
    const Operator* const row = producers_[op.input(0)];
    const auto& index = outline_->contents[op.input(1)];
    if (row == nullptr || row->name != "PACK" || !index || index->size() != 1) return kNoValue;
    const bool within =
        index->front() >= 0 && index->front() < static_cast<double>(row->inputs.size());
    return within ? row->input(static_cast<std::size_t>(index->front())) : kNoValue;
  }

  void spread(ValueId first, const Operator& steered) {
    std::vector<ValueId> waiting{first};
    while (!waiting.empty()) {
      const ValueId id = waiting.back();
      waiting.pop_back();
      if (id == kNoValue || steered_[id] != nullptr) continue;
      steered_[id] = &steered;
      // All of an operator's outputs lead to the same operands, so those are visited once.
      const Operator* const producer = producers_[id];
      if (producer == nullptr || visited_[producer - outline_->operators.data()]) continue;
      visited_[producer - outline_->operators.data()] = true;
      std::ranges::copy(sources_of(*producer), std::back_inserter(waiting));
    }
  }

  const Outline* outline_;
  std::vector<const Operator*> producers_;  // By value, as is the next.
  std::vector<const Operator*> steered_;
  std::vector<bool> visited_ = std::vector<bool>(outline_->operators.size());
};

}  // namespace

Lineage::Lineage(const Outline& outline)
    : descents(outline.specs.size()), noise(outline.specs.size()) {
  for (const ValueId input : outline.inputs) descents[input] = Descent::kInputs;
  for (const Operator& op : outline.operators) {
    // A loop's next state comes later, and may follow from anything.
    Descent descent = op.type == "Carried" ? Descent::kInputs : Descent::kConstants;
    bool is_noise = op.name.starts_with("Random") || op.name.starts_with("RANDOM_");
    for (const ValueId input : reads_only_shapes(op) ? std::span(op.inputs) : sources_of(op)) {
      descent = std::max(descent, descent_of(input));
      is_noise |= input != kNoValue && noise[input] && is_any_of(op, "Cast CastLike Identity Mul");
    }
    if (reads_only_shapes(op)) descent = std::min(descent, Descent::kShapes);
    for (const ValueId output : op.outputs) {
      if (output == kNoValue) continue;
      descents[output] = descent;
      noise[output] = is_noise;
    }
  }
  const SteeringSearch search(outline);
  for (const ValueId input : outline.inputs) steered.push_back(search.steered_by(input));
}

}  // namespace nnlap::tracing
