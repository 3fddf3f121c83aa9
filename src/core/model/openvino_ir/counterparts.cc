#include "core/model/openvino_ir/counterparts.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/text.h"
#include "core/model/onnx/shape_inference.h"
#include "core/model/onnx/tensor_proto.h"

namespace nnlap::openvino_ir {
namespace {

struct Counterpart {
  std::string_view type;
  std::string_view onnx_type;
  // For each of ONNX's operands, which of OpenVINO's it is, or '-'. Empty if they are in order.
  std::string_view operands;
};

// Many other operators have one name in both. ONNX has no state, so the last two are TFLite's.
constexpr auto kCounterparts = std::to_array<Counterpart>({
    {"AvgPool", "AveragePool"},
    {"Broadcast", "Expand"},
    {"Ceiling", "Ceil"},
    {"Clamp", "Clip"},
    {"Convert", "Cast"},
    {"ConvertLike", "CastLike"},
    {"Convolution", "Conv"},
    {"ConvolutionBackpropData", "ConvTranspose"},
    {"Divide", "Div"},
    {"FloorMod", "Mod"},
    {"GRUCell", "GRU", "0234-1"},
    {"GRUSequence", "GRU", "034521"},
    {"GreaterEqual", "GreaterOrEqual"},
    {"Interpolate", "Resize"},
    {"LSTMCell", "LSTM", "0345-12"},
    {"LSTMSequence", "LSTM", "0456312"},
    {"LessEqual", "LessOrEqual"},
    {"LogicalAnd", "And"},
    {"LogicalNot", "Not"},
    {"LogicalOr", "Or"},
    {"LogicalXor", "Xor"},
    {"Maximum", "Max"},
    {"Minimum", "Min"},
    {"Multiply", "Mul"},
    {"Negative", "Neg"},
    {"NotEqual", "NOT_EQUAL"},
    {"Power", "Pow"},
    {"RNNCell", "RNN", "0234-1"},
    {"RNNSequence", "RNN", "034521"},
    {"ReLU", "Relu"},
    {"ScatterElementsUpdate", "ScatterElements"},
    {"ScatterNDUpdate", "ScatterND"},
    {"Select", "Where"},
    {"ShapeOf", "Shape"},
    {"Slice", "Slice", "01243"},
    {"SoftMax", "Softmax"},
    {"Split", "Split", "0-1"},
    {"StridedSlice", "Slice", "012-3"},
    {"Subtract", "Sub"},
    {"VariadicSplit", "Split", "021"},
    {"Assign", "ASSIGN_VARIABLE"},
    {"ReadValue", "READ_VARIABLE"},
});

// By OpenVINO's names: the operators for which their counterpart's shape rule holds.
constexpr std::string_view kInferredAlike =
    "Add AvgPool Broadcast Ceiling Concat Convert Convolution Divide Equal Floor FloorMod Gather "
    "GatherElements Greater GreaterEqual GroupConvolution Identity Less LessEqual LogicalAnd "
    "LogicalOr LogicalXor MatMul MaxPool Maximum Minimum Mod Multiply Power Range ReduceL1 "
    "ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum Reshape Select ShapeOf Slice "
    "Split Squeeze Subtract Tile Transpose Unsqueeze VariadicSplit";

// The operators whose result has the shape of their first operand.
constexpr std::string_view kShapedLikeInput =
    "Abs BatchNormInference Clamp ConvertLike Cos CumSum Elu Erf Exp FakeConvert FakeQuantize Gelu "
    "GroupNormalization HSigmoid HSwish HardSigmoid LRN Log LogSoftmax LogicalNot MVN Mish "
    "Negative "
    "NormalizeL2 PReLU ReLU Round ScatterElementsUpdate ScatterNDUpdate ScatterUpdate Selu Sigmoid "
    "Sign Sin SoftMax SoftPlus Softmax Sqrt Swish Tanh";

bool is_listed(std::string_view types, const Operator& op) {
  return contains(types, op.type) && std::ranges::count(tokens(types), op.type) != 0;
}

std::string_view text_of(const Operator& op, std::string_view name) {
  const Attribute* const found = op.attribute(name);
  return found != nullptr ? std::string_view(found->text) : "";
}

std::vector<std::int64_t> integers_of(const Operator& op, std::string_view name) {
  const Attribute* const found = op.attribute(name);
  return found != nullptr ? found->integers : std::vector<std::int64_t>();
}

void add_attribute(Operator& op, std::string_view name, std::vector<std::int64_t> integers) {
  op.attributes.push_back({.name = std::string(name), .integers = std::move(integers)});
}

// OpenVINO has as an operand much that ONNX has as an attribute.
void add_from_operand(const Model& model, Operator& op, std::string_view name,
                      std::size_t operand) {
  if (op.input(operand) == kNoValue) return;
  const Value& value = model.values[op.input(operand)];
  if (!value.contents || value.contents->empty() || !is_integer(value.spec.type)) return;
  std::vector<std::int64_t> integers;
  for (const double number : *value.contents) integers.push_back(std::llround(number));
  add_attribute(op, name, std::move(integers));
}

void describe_window(Operator& op) {
  const std::string padding = uppercase(text_of(op, "auto_pad"));
  if (padding.starts_with("SAME")) {
    std::ranges::find(op.attributes, "auto_pad", &Attribute::name)->text = padding;
  } else if (padding != "VALID") {
    std::vector<std::int64_t> pads = integers_of(op, "pads_begin");
    std::ranges::copy(integers_of(op, "pads_end"), std::back_inserter(pads));
    add_attribute(op, "pads", std::move(pads));
  }
  if (op.attribute("kernel") != nullptr)
    add_attribute(op, "kernel_shape", integers_of(op, "kernel"));
  if (text_of(op, "rounding_type") == "ceil_torch") add_attribute(op, "ceil_mode", {1});
}

// Before opset11 it has both the sizes and the scales, and since then the one that it uses.
std::string_view resize_operands(const Operator& op) {
  if (text_of(op, "shape_calculation_mode") != "scales") return "0--1";
  return op.inputs.size() > 3 ? "0-2" : "0-1";
}

void add_attributes(const Model& model, Operator& op) {
  if (is_listed("Gather Split VariadicSplit", op)) add_from_operand(model, op, "axis", 2);
  if (is_listed("ScatterElementsUpdate ScatterUpdate", op)) add_from_operand(model, op, "axis", 3);
  if (is_listed("LSTMSequence GRUSequence RNNSequence", op)) add_attribute(op, "layout", {1});
  if (op.attribute("pads_begin") != nullptr) describe_window(op);
  if (op.attribute("keep_dims") != nullptr)
    add_attribute(op, "keepdims", integers_of(op, "keep_dims"));
  if (op.type.starts_with("Reduce")) add_attribute(op, "noop_with_empty_axes", {1});
  if (op.type == "Transpose") add_from_operand(model, op, "perm", 1);
  if (op.type == "Reshape")
    add_attribute(op, "allowzero", {op.integer("special_zero", 0) == 0 ? 1 : 0});
  if (op.type == "MatMul") {
    add_attribute(op, "transA", integers_of(op, "transpose_a"));
    add_attribute(op, "transB", integers_of(op, "transpose_b"));
  }
  if (op.type == "Convert" && !op.outputs.empty()) {
    const ElementType type = model.values[op.outputs.front()].spec.type;
    add_attribute(op, "to", {code_of_type(onnx::type_codes(), type).value_or(0)});
  }
}

// Whether it uses none of the modes that ONNX's operator lacks.
bool follows_onnx(const Operator& op) {
  if (op.type == "Transpose") return op.attribute("perm") != nullptr;
  if (op.type == "Gather")
    return op.attribute("axis") != nullptr && op.integer("batch_dims", 0) == 0;
  if (op.known_type() == "Split") return op.attribute("axis") != nullptr;
  return text_of(op, "rounding_type") != "ceil" && text_of(op, "mode") != "explicit" &&
         text_of(op, "auto_broadcast") != "pdpd";
}

}  // namespace

void describe_as_onnx(const Model& model, Operator& op) {
  const auto* const counterpart = std::ranges::find(kCounterparts, op.type, &Counterpart::type);
  if (counterpart != kCounterparts.end()) {
    op.onnx_type = counterpart->onnx_type;
    const std::string_view places =
        op.type == "Interpolate" ? resize_operands(op) : counterpart->operands;
    std::vector<ValueId> operands;
    for (const char place : places)
      operands.push_back(place == '-' ? kNoValue : op.input(place - '0'));
    if (!places.empty()) op.inputs = std::move(operands);
  }
  add_attributes(model, op);
}

void infer_shapes(const Model& model, const Subgraph& graph, std::span<TensorSpec> specs) {
  Subgraph as_onnx;
  for (const Operator& op : graph.operators) {
    const bool like_input = is_listed(kShapedLikeInput, op);
    if (op.custom || (!like_input && (!is_listed(kInferredAlike, op) || !follows_onnx(op))))
      continue;
    as_onnx.operators.emplace_back(op).type = like_input ? "Relu" : op.known_type();
  }
  std::vector<TensorSpec> inferred(specs.begin(), specs.end());
  onnx::infer_shapes(model, as_onnx, inferred);
  // The shapes in the file bind. If a rule contradicts one, no conclusion can be trusted.
  const auto agrees = [](const TensorSpec& declared, const TensorSpec& found) {
    return !found.has_fixed_shape() || declared.admits(*found.shape);
  };
  if (std::ranges::equal(specs, inferred, agrees)) std::ranges::move(inferred, specs.begin());
}

}  // namespace nnlap::openvino_ir
