#include "core/model/behaviour.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/model/matrix_operators.h"

namespace nnlap {
namespace {

constexpr auto kRandom = std::to_array<std::string_view>(
    {"RANDOM_UNIFORM", "RANDOM_UNIFORM_INT", "RANDOM_STANDARD_NORMAL", "MULTINOMIAL", "Bernoulli",
     "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"});

constexpr auto kSelecting = std::to_array<std::string_view>(
    {"ARG_MAX", "ARG_MIN", "TOPK_V2", "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5",
     "TFLite_Detection_PostProcess", "ArgMax", "ArgMin", "TopK", "Hardmax", "NonMaxSuppression",
     "DetectionOutput", "MatrixNms", "MulticlassNms", "NMSRotated", "Proposal"});

constexpr auto kScaling =
    std::to_array<std::string_view>({"Convert", "Subtract", "Multiply", "Reshape", "Transpose"});

std::optional<ElementType> type_simulated_by(const Operator& op) {
  if (op.type == "FakeConvert") return ElementType::kF8E4M3;
  if (op.type != "FakeQuantize") return std::nullopt;
  const std::int64_t levels = op.integer("levels", 0);
  if (levels > 256) return ElementType::kI16;
  return levels > 16 ? ElementType::kI8 : ElementType::kI4;
}

// The type of one of these operators that each output depends on, or an empty string.
std::vector<std::string> trace_to_outputs(const Model& model, const Subgraph& subgraph,
                                          std::span<const std::string_view> types) {
  const auto listed = [&](const Operator* op) { return std::ranges::count(types, op->type) != 0; };
  std::vector<const Operator*> source(model.values.size());
  for (const Operator& op : subgraph.operators) {
    const Operator* found = listed(&op) ? &op : nullptr;
    const auto inherit = [&](const Operator* user) {
      if (found == nullptr && listed(user)) found = user;
      for (const ValueId input : user->inputs) {
        if (found == nullptr && input != kNoValue) found = source[input];
      }
    };
    inherit(&op);
    for (const std::size_t body : op.bodies) {
      std::ranges::for_each(model.operators_under(body), inherit);
    }
    for (const ValueId output : op.outputs) {
      if (output != kNoValue) source[output] = found;
    }
  }
  std::vector<std::string> names;
  names.reserve(subgraph.outputs.size());
  for (const ValueId output : subgraph.outputs) {
    names.push_back(source[output] != nullptr ? source[output]->type : "");
  }
  return names;
}

class PrecisionSurvey {
 public:
  PrecisionSurvey(const Model& model, std::span<const TensorSpec> values, Behaviour& behaviour)
      : model_(&model), values_(values), producers_(find_producers(model)), found_(&behaviour) {}

  void add_operator(const Operator& op) {
    const auto operands = matrix_operands(op);
    if (!operands) return;
    const ElementType activations = stored_type(operands->activations);
    const ElementType weights = stored_type(operands->weights);
    if (op.type.ends_with("NBits")) {
      add_type(activations);
      add_integer("int" + std::to_string(op.integer("bits", 4)));
    } else {
      // Where shapes could not be followed, only the weights' type is known.
      add_type(activations == ElementType::kOther ? weights : activations);
      if (is_float(activations) && !is_float(weights)) add_type(weights);
    }
  }

  void add_type(ElementType type) {
    using enum ElementType;
    if (is_float(type) && !found_->float_type) found_->float_type = type;
    if (type == kU8)
      add_integer(traits_of(model_->format).graph.uint8_is_a_scheme ? "uint8" : "int8");
    if (type == kI8) add_integer("int8");
    if (type == kI16 || type == kU16) add_integer("int16");
    if (type == kI4 || type == kU4) add_integer("int4");
    if (type == kI2 || type == kU2) add_integer("int2");
    if (type == kF8E4M3 || type == kF8E5M2) add_integer("float8");
    if (type == kF6E2M3 || type == kF6E3M2) add_integer("float6");
    if (type == kF4E2M1) add_integer("float4");
  }

 private:
  // Engines fuse ONNX's DequantizeLinear into the operator that follows it.
  ElementType stored_type(ValueId id) const {
    const Operator* const producer = producers_[id];
    const bool fused = producer != nullptr && producer->type == "DequantizeLinear" &&
                       producer->input(0) != kNoValue;
    if (fused) return values_[producer->input(0)].type;
    return model_->format == ModelFormat::kOpenvinoIr ? type_before_scaling(id) : values_[id].type;
  }

  // OpenVINO fuses a FakeQuantize, or narrow weights, with the few steps that scale them.
  ElementType type_before_scaling(ValueId id) const {
    constexpr int kMostSteps = 8;
    ValueId source = id;
    for (int step = 0; step < kMostSteps && source != kNoValue; ++step) {
      const ElementType type = values_[source].type;
      if (model_->values[source].constant && !is_float(type)) return type;
      const Operator* const producer = producers_[source];
      if (producer == nullptr) break;
      if (const auto simulated = type_simulated_by(*producer)) return *simulated;
      if (std::ranges::count(kScaling, producer->type) == 0) break;
      source = producer->input(0);
    }
    return values_[id].type;
  }

  void add_integer(const std::string& name) {
    if (std::ranges::count(found_->integer_types, name) == 0) found_->integer_types.push_back(name);
  }

  const Model* model_;
  std::span<const TensorSpec> values_;
  std::vector<const Operator*> producers_;
  Behaviour* found_;
};

}  // namespace

std::string Behaviour::precision(std::optional<ElementType> engine_float_type) const {
  std::vector<std::string> parts = integer_types;
  if (float_type) parts.emplace(parts.begin(), name_of(engine_float_type.value_or(*float_type)));
  return parts.empty() ? "exact" : join(parts, "+");
}

bool draws_random_numbers(const Operator& op) { return std::ranges::count(kRandom, op.type) != 0; }

bool selects(const Operator& op) { return std::ranges::count(kSelecting, op.type) != 0; }

Behaviour analyse_behaviour(const Model& model, const Signature& signature,
                            std::span<const TensorSpec> values) {
  const Subgraph& subgraph = model.subgraphs[signature.subgraph];
  Behaviour behaviour;
  behaviour.random_source = trace_to_outputs(model, subgraph, kRandom);
  behaviour.selecting_source = trace_to_outputs(model, subgraph, kSelecting);

  PrecisionSurvey survey(model, values, behaviour);
  for (const ElementType type : signature.hidden.types) survey.add_type(type);
  behaviour.stateful = signature.hidden.keep_state;
  std::ranges::replace(behaviour.random_source, std::string(), signature.hidden.random);
  for (const Operator* op : model.operators_under(signature.subgraph)) {
    survey.add_operator(*op);
    behaviour.stateful |= op->known_type() == "ASSIGN_VARIABLE";
    for (const ValueId input : op->inputs) {
      behaviour.stateful |= input != kNoValue && model.values[input].variable;
    }
  }
  if (!behaviour.float_type && behaviour.integer_types.empty()) {
    for (const auto* ports : {&signature.inputs, &signature.outputs}) {
      for (const TensorSpec& port : *ports) {
        if (is_float(port.type) || port.quantization) survey.add_type(port.type);
      }
    }
  }
  return behaviour;
}

}  // namespace nnlap
