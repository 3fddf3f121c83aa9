// Shape rules for the ONNX operators that compute. Each sets types first, since those can be told
// even where shapes cannot.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/model/onnx/node_shapes.h"
#include "core/model/onnx/tensor_proto.h"

namespace nnlap::onnx {
namespace {

void like_input(NodeShapes& node) {
  node.set_type(node.type(0));
  node.set_shape(node.shape(0));
}

void like_input_as_bool(NodeShapes& node) {
  node.set_type(ElementType::kBool);
  node.set_shape(node.shape(0));
}

void round_whole(NodeShapes& node) {
  like_input(node);
  Numbers numbers = node.contents(0);
  for (double& x : numbers) x = node.op().type == "Floor" ? std::floor(x) : std::ceil(x);
  node.set_contents(std::move(numbers));
}

void cast(NodeShapes& node) {
  const ElementType type = type_of_code(type_codes(), static_cast<int>(node.integer("to", 0)));
  node.set_type(type);
  node.set_shape(node.shape(0));
  need(size_of(type) >= sizeof(float));  // Narrower types wrap or round in ways not followed here.
  node.set_contents(node.contents(0));
}

void quantize(NodeShapes& node) {
  const auto code = static_cast<int>(node.integer("output_dtype", 0));
  const ElementType unstated = code != 0 ? type_of_code(type_codes(), code) : ElementType::kU8;
  node.set_type(node.has_input(2) ? node.type(2) : unstated);
  node.set_shape(node.shape(0));
}

void dequantize(NodeShapes& node) {
  node.set_type(node.type(1));
  node.set_shape(node.shape(0));
}

void quantize_dynamically(NodeShapes& node) {
  node.set_type(ElementType::kU8);
  node.set_type(ElementType::kF32, 1);
  node.set_type(ElementType::kU8, 2);
  node.set_shape({}, 1);
  node.set_shape({}, 2);
  node.set_shape(node.shape(0));
}

double evaluate(std::string_view type, const Numbers& x) {
  if (type == "Add") return x.at(0) + x.at(1);
  if (type == "Sub") return x.at(0) - x.at(1);
  if (type == "Mul") return x.at(0) * x.at(1);
  if (type == "Div") return x.at(0) / x.at(1);
  if (type == "Min") return std::ranges::min(x);
  if (type == "Max") return std::ranges::max(x);
  if (type == "Equal") return x.at(0) == x.at(1) ? 1 : 0;
  need(type == "Where");
  return x.at(0) != 0 ? x.at(1) : x.at(2);
}

void broadcast_inputs(NodeShapes& node) {
  const std::size_t operands = node.op().inputs.size();
  Shape shape = node.shape(0);
  // Before operator set 7, an attribute allowed the second operand to stretch to the first.
  if (node.integer("broadcast", 0) == 0) {
    for (std::size_t i = 1; i < operands; ++i) shape = broadcast(shape, node.shape(i));
  }
  node.set_shape(shape);

  if (shape.size() > 1 || element_count(shape) > kMostKeptElements) return;
  Numbers results(element_count(shape));
  for (std::size_t element = 0; element < results.size(); ++element) {
    Numbers arguments;
    for (std::size_t i = 0; i < operands; ++i) {
      const Numbers& operand = node.contents(i);
      arguments.push_back(operand.at(operand.size() == 1 ? 0 : element));
    }
    results[element] = evaluate(node.op().type, arguments);
  }
  node.set_contents(std::move(results));
}

void elementwise(NodeShapes& node) {
  node.set_type(node.type(node.op().type == "Where" ? 1 : 0));
  broadcast_inputs(node);
}

void comparison(NodeShapes& node) {
  node.set_type(ElementType::kBool);
  broadcast_inputs(node);
}

// Quantised operators follow each tensor with its scale and zero point.
std::size_t second_operand(const NodeShapes& node) {
  return node.op().type.find("QLinear") != std::string::npos ? 3 : 1;
}

void set_product_type(NodeShapes& node) {
  const bool accumulates = node.op().type.ends_with("Integer");
  node.set_type(accumulates ? ElementType::kI32 : node.type(second_operand(node) == 3 ? 7 : 0));
}

void quantized_elementwise(NodeShapes& node) {
  node.set_type(node.type(0));
  node.set_shape(broadcast(node.shape(0), node.shape(second_operand(node))));
}

// A kernel sliding along one spatial axis.
struct Window {
  Window(const NodeShapes& node, const Shape& kernel, std::size_t axis)
      : stride(node.integers("strides", Integers(kernel.size(), 1)).at(axis)),
        extent(
            ((kernel[axis] - 1) * node.integers("dilations", Integers(kernel.size(), 1)).at(axis)) +
            1),
        keeps_size(node.text("auto_pad").starts_with("SAME")) {
    const Integers pads = node.integers("pads", Integers(2 * kernel.size(), 0));
    pad_before = pads.at(axis);
    padding = pad_before + pads.at(kernel.size() + axis);
    need(stride > 0);
  }

  std::int64_t stride;
  std::int64_t extent;
  bool keeps_size;
  std::int64_t pad_before = 0;
  std::int64_t padding = 0;
};

Shape slide(const NodeShapes& node, const Shape& kernel) {
  Shape shape = node.shape(0);
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    const Window window(node, kernel, axis);
    const std::int64_t size = shape.at(axis + 2);
    const std::int64_t room = size + window.padding - window.extent;
    std::int64_t steps = window.keeps_size ? (size - 1) / window.stride : room / window.stride;
    // Rounding up adds a last window, unless that would start in the padding.
    if (!window.keeps_size && node.integer("ceil_mode", 0) != 0 && room % window.stride > 0 &&
        (steps + 1) * window.stride < size + window.pad_before) {
      ++steps;
    }
    shape[axis + 2] = steps + 1;
  }
  return shape;
}

Shape spatial_part(const Shape& shape) {
  need(shape.size() > 2);
  return {shape.begin() + 2, shape.end()};
}

void convolution(NodeShapes& node) {
  set_product_type(node);
  need(node.integer("channels_last", 0) == 0);
  const Shape& weights = node.shape(second_operand(node));
  Shape shape = slide(node, spatial_part(weights));
  shape.at(1) = weights[0];
  node.set_shape(std::move(shape));
}

// OpenVINO's weights have a first axis that counts the groups.
void grouped_convolution(NodeShapes& node) {
  const Shape& weights = node.shape(1);
  need(!weights.empty());
  Shape shape = slide(node, spatial_part({weights.begin() + 1, weights.end()}));
  shape.at(1) = weights[0] * weights[1];
  node.set_shape(std::move(shape));
}

void transposed_convolution(NodeShapes& node) {
  node.set_type(node.type(0));
  const Shape kernel = spatial_part(node.shape(1));
  const Integers stated = node.integers("output_shape");
  const Integers extra = node.integers("output_padding", Integers(kernel.size(), 0));
  Shape shape = node.shape(0);
  shape.at(1) = node.shape(1)[1] * node.integer("group", 1);
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    const Window window(node, kernel, axis);
    std::int64_t& size = shape.at(axis + 2);
    if (!stated.empty()) {
      size = stated.at(stated.size() - kernel.size() + axis);
    } else if (window.keeps_size) {
      size *= window.stride;
    } else {
      size = ((size - 1) * window.stride) + extra.at(axis) + window.extent - window.padding;
    }
  }
  node.set_shape(std::move(shape));
}

void pool(NodeShapes& node) {
  node.set_type(node.type(0));
  need(node.integer("channels_last", 0) == 0);
  node.set_shape(slide(node, node.integers("kernel_shape")));
}

void global_pool(NodeShapes& node) {
  node.set_type(node.type(0));
  need(node.integer("channels_last", 0) == 0);
  Shape shape(node.shape(0).size(), 1);
  shape.at(0) = node.shape(0).at(0);
  shape.at(1) = node.shape(0).at(1);
  node.set_shape(std::move(shape));
}

Shape transposed_if(bool wanted, Shape shape) {
  if (wanted && shape.size() > 1) std::swap(shape.back(), shape[shape.size() - 2]);
  return shape;
}

void matrix_product(NodeShapes& node) {
  set_product_type(node);
  need(node.integer("transBatchA", 0) == 0 && node.integer("transBatchB", 0) == 0);
  const Shape left = transposed_if(node.integer("transA", 0) != 0, node.shape(0));
  const Shape right =
      transposed_if(node.integer("transB", 0) != 0, node.shape(second_operand(node)));
  need(!left.empty() && !right.empty());
  const auto batch = [](const Shape& shape) {
    return Shape(shape.begin(), shape.end() - std::min<std::int64_t>(2, std::ssize(shape)));
  };
  Shape shape = broadcast(batch(left), batch(right));
  if (left.size() > 1) shape.push_back(left[left.size() - 2]);
  if (right.size() > 1) shape.push_back(right.back());
  node.set_shape(std::move(shape));
}

void gemm(NodeShapes& node) {
  node.set_type(node.type(0));
  node.set_shape({node.shape(0).at(node.integer("transA", 0) != 0 ? 1 : 0),
                  node.shape(1).at(node.integer("transB", 0) != 0 ? 0 : 1)});
}

void packed_matrix_product(NodeShapes& node) {
  node.set_type(node.type(0));
  Shape shape = node.shape(0);
  shape.at(shape.size() - 1) = node.integer("N", kFreeDimension);
  node.set_shape(std::move(shape));
}

void recurrence(NodeShapes& node) {
  for (std::size_t output = 0; output < 3; ++output) node.set_type(node.type(0), output);
  need(node.integer("layout", 0) == 0);
  const Shape state{node.shape(2).at(0), node.shape(0).at(1), node.shape(2).at(2)};
  node.set_shape({node.shape(0).at(0), state[0], state[1], state[2]});
  node.set_shape(state, 1);
  node.set_shape(state, 2);
}

Shape reduced(const NodeShapes& node, const Integers& axes) {
  const Shape& input = node.shape(0);
  std::vector<bool> gone(input.size(),
                         axes.empty() && node.integer("noop_with_empty_axes", 0) == 0);
  for (const std::int64_t axis : axes) gone[resolve_axis(axis, input.size())] = true;
  Shape shape;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (!gone[axis] || node.integer("keepdims", 1) != 0)
      shape.push_back(gone[axis] ? 1 : input[axis]);
  }
  return shape;
}

void reduction(NodeShapes& node) {
  node.set_type(node.type(0));
  node.set_shape(reduced(node, node.list("axes", 1)));
}

void index_of_extreme(NodeShapes& node) {
  node.set_type(ElementType::kI64);
  node.set_shape(reduced(node, {node.integer("axis", 0)}));
}

constexpr auto kArithmeticRules = std::to_array<ShapeRule>({
    {"Abs BatchNormalization Celu Clip Cos CumSum Dropout Elu Erf Exp Gelu GroupNormalization "
     "HardSigmoid HardSwish InstanceNormalization LRN LayerNormalization LeakyRelu Log LogSoftmax "
     "LpNormalization Mish Neg PRelu RMSNormalization Reciprocal Relu Round ScatterElements "
     "ScatterND Selu Sigmoid Sign Sin Softmax Softplus Softsign Sqrt Tan Tanh Trilu "
     "com.microsoft:BiasGelu com.microsoft:FastGelu com.microsoft:Gelu "
     "com.microsoft:QLinearLeakyRelu com.microsoft:QLinearSigmoid com.microsoft:QLinearSoftmax "
     "com.microsoft:QuickGelu com.microsoft:SkipLayerNormalization",
     like_input},
    {"IsInf IsNaN Not", like_input_as_bool},
    {"Ceil Floor", round_whole},
    {"Cast", cast},
    {"QuantizeLinear", quantize},
    {"DequantizeLinear", dequantize},
    {"DynamicQuantizeLinear", quantize_dynamically},
    {"Add Div Max Mean Min Mod Mul Pow Sub Sum Where", elementwise},
    {"And Equal Greater GreaterOrEqual Less LessOrEqual Or Xor", comparison},
    {"com.microsoft:QLinearAdd com.microsoft:QLinearMul", quantized_elementwise},
    {"Conv ConvInteger QLinearConv com.microsoft:FusedConv com.microsoft:QLinearConv", convolution},
    {"GroupConvolution", grouped_convolution},
    {"ConvTranspose", transposed_convolution},
    {"AveragePool LpPool MaxPool com.microsoft:QLinearAveragePool", pool},
    {"GlobalAveragePool GlobalMaxPool com.microsoft:QLinearGlobalAveragePool", global_pool},
    {"MatMul MatMulInteger QLinearMatMul com.microsoft:FusedMatMul", matrix_product},
    {"Gemm com.microsoft:FusedGemm", gemm},
    {"com.microsoft:MatMulNBits", packed_matrix_product},
    {"GRU LSTM RNN", recurrence},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSum ReduceSumSquare",
     reduction},
    {"ArgMax ArgMin", index_of_extreme},
});

}  // namespace

std::span<const ShapeRule> arithmetic_rules() { return kArithmeticRules; }

}  // namespace nnlap::onnx
