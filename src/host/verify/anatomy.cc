#include "host/verify/anatomy.h"

#include <cmath>
#include <set>

#include "core/base/text.h"
#include "core/model/matrix_operators.h"
#include "core/tensor/quantized.h"

namespace nnlap::verify {
namespace {

// Operators that hand on the values of their first operand, rounded at most.
constexpr std::string_view kCarrying =
    "Identity Reshape Flatten Squeeze Unsqueeze Transpose Slice Concat Cast QuantizeLinear "
    "DequantizeLinear RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE SLICE STRIDED_SLICE CONCATENATION "
    "QUANTIZE DEQUANTIZE";

Squashing squashing_by(const Operator& op) {
  if (is_one_of(op, "SOFTMAX Softmax com.microsoft:QLinearSoftmax")) return Squashing::kSoftmax;
  return is_one_of(op, "LOGISTIC Sigmoid com.microsoft:QLinearSigmoid") ? Squashing::kSigmoid
                                                                        : Squashing::kNone;
}

std::optional<Grid> grid_for(ElementType type, double scale, double zero_point) {
  if (!is_integer(type) || size_of(type) > 2 || !(scale > 0)) return std::nullopt;
  const double steps = std::ldexp(1, static_cast<int>(8 * size_of(type)));
  const double lowest = kind_of(type) == ElementKind::kSigned ? -steps / 2 : 0;
  return Grid{scale, scale * (lowest - zero_point), scale * (lowest + steps - 1 - zero_point)};
}

}  // namespace

bool is_one_of(const Operator& op, std::string_view types) {
  return contains(types, op.known_type()) &&
         std::ranges::count(tokens(types), op.known_type()) != 0;
}

std::optional<Grid> grid_in(const TensorSpec& spec) {
  if (!spec.quantization || !holds_reals(spec)) return std::nullopt;
  return grid_for(spec.type, spec.quantization->scale,
                  static_cast<double>(spec.quantization->zero_point));
}

Anatomy::Anatomy(const Part& part, std::vector<TensorSpec> values)
    : part_(&part), values_(std::move(values)), dataflow_(part.model, part.signature.subgraph) {}

const Operator* Anatomy::producer_of(ValueId id) const {
  const auto index = id == kNoValue ? std::nullopt : dataflow_.producer(id);
  return index ? &graph().operators[*index] : nullptr;
}

std::optional<double> Anatomy::scalar_at(const Operator& op, std::size_t operand) const {
  if (op.input(operand) == kNoValue) return std::nullopt;
  const auto& contents = model().values[op.input(operand)].contents;
  return contents && !contents->empty() ? std::optional(std::ranges::max(*contents)) : std::nullopt;
}

Coding Anatomy::coding_of(ValueId id) const {
  Coding coding{values_[id]};
  // ONNX's integers carry no scale, so they are judged in steps.
  const bool unscaled = is_integer(coding.spec.type) && !coding.spec.quantization;
  while (id != kNoValue) {
    const Operator* const op = producer_of(id);
    if (const auto& scheme = values_[id].quantization; scheme && is_integer(values_[id].type))
      coding.step = std::max(coding.step, unscaled ? 0 : scheme->scale);
    if (op == nullptr) break;
    if (op->type == "DequantizeLinear")
      coding.step = std::max(coding.step, scalar_at(*op, 1).value_or(0));
    if (unscaled && (op->type == "QuantizeLinear" || contains(op->type, "QLinear")))
      coding.step = 1;
    coding.squashing = squashing_by(*op);
    id = is_one_of(*op, kCarrying) ? op->input(0) : kNoValue;
  }
  return coding;
}

std::optional<Grid> Anatomy::grid_made_by(const Operator& op) const {
  if (op.type != "QuantizeLinear") return grid_in(values_[op.outputs.front()]);
  const ElementType type = op.input(2) == kNoValue ? ElementType::kU8 : values_[op.input(2)].type;
  return grid_for(type, scalar_at(op, 1).value_or(0), scalar_at(op, 2).value_or(0));
}

std::optional<Grid> Anatomy::grid_of(ValueId input) const {
  if (!is_float(values_[input].type)) return grid_in(values_[input]);
  const std::vector<TensorSpec>& hidden = part_->signature.hidden.quantized_inputs;
  const std::size_t port = std::ranges::find(graph().inputs, input) - graph().inputs.begin();
  if (port < hidden.size()) return grid_in(hidden[port]);
  for (const std::size_t index : dataflow_.live_operators()) {
    const Operator& op = graph().operators[index];
    if (op.input(0) != input || !is_one_of(op, kCarrying) || op.outputs.empty() ||
        op.outputs.front() == kNoValue)
      continue;
    if (const auto grid = grid_made_by(op)) return grid;
    input = op.outputs.front();
  }
  return std::nullopt;
}

bool Anatomy::is_fixed(ValueId id) const {
  const auto index = dataflow_.producer(id);
  if (!index) return model().values[id].constant;
  // DequantizeLinear follows its user whatever it is given.
  const Operator& op = graph().operators[*index];
  return dataflow_.is_follower(*index) &&
         (!op.type.ends_with("DequantizeLinear") || dataflow_.sources(*index).empty());
}

Witnesses Anatomy::witnesses_of(ValueId id) const {
  return {walk_back(id, false), walk_back(id, true)};
}

std::vector<ValueId> Anatomy::walk_back(ValueId id, bool past_matrices) const {
  std::vector<ValueId> witnesses;
  std::set<ValueId> seen{id};
  for (std::vector waiting{id}; !waiting.empty();) {
    const ValueId value = waiting.back();
    waiting.pop_back();
    const auto index = dataflow_.producer(value);
    if (!index) continue;
    std::vector<ValueId> made = dataflow_.operands(*index);
    std::erase_if(made,
                  [&](ValueId operand) { return is_fixed(operand) || !producer_of(operand); });
    if (made.empty() || (!past_matrices && matrix_operands(graph().operators[*index]))) {
      if (value != id) witnesses.push_back(value);
      continue;
    }
    std::ranges::copy_if(made, std::back_inserter(waiting),
                         [&](ValueId operand) { return seen.insert(operand).second; });
  }
  return witnesses;
}

std::vector<double> Anatomy::scales() const {
  std::vector<double> scales;
  for (const Operator& op : graph().operators) {
    if (op.type == "QuantizeLinear" || contains(op.type, "QLinear"))
      scales.push_back(scalar_at(op, 1).value_or(0));
    for (const ValueId id : op.outputs) {
      if (id != kNoValue && values_[id].quantization)
        scales.push_back(values_[id].quantization->scale);
    }
  }
  return scales;
}

bool Anatomy::is_quantized_like(const Anatomy& other) const {
  const auto is_like = [&](const Operator& ours, const Operator& theirs) {
    return ours.type == theirs.type &&
           std::ranges::equal(ours.inputs, theirs.inputs, [&](ValueId a, ValueId b) {
             return a == kNoValue || b == kNoValue ? a == b
                                                   : values_[a].type == other.values_[b].type;
           });
  };
  return std::ranges::equal(graph().operators, other.graph().operators, is_like) &&
         scales() == other.scales();
}

}  // namespace nnlap::verify
