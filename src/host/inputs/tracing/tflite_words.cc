// TFLite's operators in ONNX's words, as far as the shapes and the paths of elements go.

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "host/inputs/tracing/outline.h"

namespace nnlap::tracing {
namespace {

constexpr double kToTheEnd = std::numeric_limits<std::int32_t>::max();

Attribute axis_attribute(std::int64_t axis) { return {.name = "axis", .integers = {axis}}; }

class Translation {
 public:
  Translation(Operator op, Outline& outline) : op_(std::move(op)), outline_(&outline) {}

  void keep() { outline_->operators.push_back(std::move(op_)); }

  void rename(std::string_view type) {
    op_.type = type;
    keep();
  }

  void reshape() { rename(op_.inputs.size() > 1 ? "Reshape" : "View"); }

  void transpose() {
    const Numbers order = constant(1);
    if (order.empty()) {
      rename("Part");
      return;
    }
    op_.attributes = {{.name = "perm", .integers = {order.begin(), order.end()}}};
    rename("Transpose");
  }

  // ONNX has the channels first, in the data and in the filters.
  void slide() {
    const auto both = [&](std::string name, const std::string& stem) {
      return Attribute{.name = std::move(name),
                       .integers = {op_.integer(stem + "_h", 1), op_.integer(stem + "_w", 1)}};
    };
    const std::vector<Attribute> window{
        both("strides", "stride"),
        both("dilations", "dilation"),
        both("kernel_shape", "filter"),
        {.name = "auto_pad", .text = op_.integer("padding", 0) == 0 ? "SAME" : "VALID"}};
    const bool pools = contains(op_.type, "POOL");
    std::vector operands{reordered(op_.input(0), {0, 3, 1, 2})};
    if (!pools) {
      operands.push_back(
          reordered(op_.input(1), op_.type == "CONV_2D" ? Shape{0, 3, 1, 2} : Shape{3, 0, 1, 2}));
    }
    finish(reordered(emit(pools ? "MaxPool" : "Conv", operands, window), {0, 2, 3, 1}));
  }

  void lookup() { finish(emit("Gather", {op_.input(1), op_.input(0)})); }

  void pack() {
    const std::int64_t axis = op_.integer("axis", 0);
    for (ValueId& operand : op_.inputs) operand = emit("Unsqueeze", {operand, list(axis)});
    rename("Concat");
  }

  void unpack() {
    for (std::size_t i = 0; i < op_.outputs.size(); ++i) {
      const ValueId index = outline_->add_constant({}, {static_cast<double>(i)});
      finish(emit("Gather", {op_.input(0), index}, {axis_attribute(op_.integer("axis", 0))}), i);
    }
  }

  // SPLIT takes (axis, x), and SPLIT_V takes (x, sizes, axis).
  void split() {
    const bool even = op_.type == "SPLIT";
    const Numbers axis = constant(even ? 0 : 2);
    op_.inputs = even ? std::vector{op_.input(1)} : std::vector{op_.input(0), op_.input(1)};
    if (axis.empty()) {
      rename("Part");
      return;
    }
    op_.attributes = {axis_attribute(static_cast<std::int64_t>(axis.front()))};
    rename("Split");
  }

  void resize() {
    op_.inputs = {op_.input(0), kNoValue, kNoValue, op_.input(1)};
    op_.attributes = {{.name = "axes", .integers = {1, 2}}};
    rename("Resize");
  }

  // The paddings have a row for each axis, where ONNX has all that go before and then the rest.
  void pad() {
    const auto side = [&](double column) {
      return emit("Gather", {op_.input(1), outline_->add_constant({}, {column})},
                  {axis_attribute(1)});
    };
    op_.inputs = {op_.input(0), emit("Concat", {side(0), side(1)}, {axis_attribute(0)})};
    rename("Pad");
  }

  void scatter() {
    op_.inputs = {emit("ConstantOfShape", {op_.input(2)}), op_.input(0), op_.input(1)};
    rename("ScatterND");
  }

  // It takes (indices, shape, values, filler).
  void densify() {
    op_.inputs = {op_.input(0), op_.input(2), op_.input(1)};
    scatter();
  }

  // It takes sizes for ends, and a size of -1 reaches to the end.
  void slice() {
    const ValueId whole = emit("Equal", {op_.input(2), list(-1)});
    const ValueId sizes = emit("Where", {whole, list(kToTheEnd), op_.input(2)});
    op_.inputs = {op_.input(0), op_.input(1), emit("Add", {op_.input(1), sizes})};
    rename("Slice");
  }

  // Each column of the operands becomes an operator, the last first, so that no axis moves early.
  void strided_slice() {
    const std::int64_t columns = std::ssize(constant(3));
    const auto shape =
        op_.input(0) == kNoValue ? std::nullopt : outline_->specs[op_.input(0)].shape;
    if (columns == 0 || (!shape && op_.integer("ellipsis_mask", 0) != 0)) {
      rename("Part");
      return;
    }
    std::int64_t named_axes = 0;
    for (std::int64_t column = 0; column < columns; ++column) {
      if (!marks("ellipsis_mask", column) && !marks("new_axis_mask", column)) ++named_axes;
    }
    const std::int64_t skipped =
        op_.integer("ellipsis_mask", 0) != 0 ? std::ssize(*shape) - named_axes : 0;
    ValueId value = op_.input(0);
    for (std::int64_t column = columns, axis = named_axes + skipped; column-- > 0;) {
      if (marks("ellipsis_mask", column)) {
        axis -= skipped;
      } else if (marks("new_axis_mask", column)) {
        value = emit("Unsqueeze", {value, list(axis)});
      } else {
        value = slice_axis(value, column, --axis);
      }
    }
    finish(value);
  }

 private:
  Numbers constant(std::size_t operand) const {
    const ValueId id = op_.input(operand);
    if (id == kNoValue || !is_integer(outline_->specs[id].type)) return {};
    Numbers numbers = outline_->contents[id].value_or(Numbers());
    for (double& number : numbers) number = std::clamp(number, -kToTheEnd, kToTheEnd);
    return numbers;
  }

  ValueId list(double only) { return outline_->add_constant({1}, {only}); }

  ValueId reordered(ValueId value, std::vector<std::int64_t> axes) {
    return emit("Transpose", {value}, {{.name = "perm", .integers = std::move(axes)}});
  }

  bool marks(std::string_view mask, std::int64_t column) const {
    return ((op_.integer(mask, 0) >> column) & 1) != 0;
  }

  ValueId slice_axis(ValueId value, std::int64_t column, std::int64_t axis) {
    if (marks("shrink_axis_mask", column)) {
      const ValueId at = outline_->add_constant({}, {static_cast<double>(column)});
      return emit("Gather", {value, emit("Gather", {op_.input(1), at})}, {axis_attribute(axis)});
    }
    const double step = constant(3).at(column);
    const double far = step > 0 ? kToTheEnd : -kToTheEnd;
    const auto bound = [&](std::string_view mask, std::size_t operand, double open) {
      return marks(mask, column) ? list(open) : emit("Gather", {op_.input(operand), list(column)});
    };
    return emit("Slice", {value, bound("begin_mask", 1, -far), bound("end_mask", 2, far),
                          list(axis), list(step)});
  }

  ValueId emit(std::string type, std::vector<ValueId> inputs,
               std::vector<Attribute> attributes = {}) {
    const ValueId output = outline_->add_value();
    outline_->operators.push_back({.type = std::move(type),
                                   .name = op_.name,
                                   .inputs = std::move(inputs),
                                   .outputs = {output},
                                   .attributes = std::move(attributes)});
    return output;
  }

  void finish(ValueId value, std::size_t output = 0) {
    if (output >= op_.outputs.size()) return;
    outline_->operators.push_back({.type = "Identity",
                                   .name = op_.name,
                                   .inputs = {value},
                                   .outputs = {op_.outputs[output]}});
  }

  Operator op_;
  Outline* outline_;
};

// An operator with the same operands, or else a way to rewrite it.
struct Wording {
  std::string_view types;
  std::string_view counterpart;
  void (Translation::*rewrite)() = nullptr;
};

constexpr auto kWordings = std::to_array<Wording>({
    {"ABS", "Abs"},
    {"ADD", "Add"},
    {"ADD_N", "Sum"},
    {"ATAN2 SQUARED_DIFFERENCE", "Mean"},
    {"BATCH_MATMUL FULLY_CONNECTED GRU LSTM RNN UNIDIRECTIONAL_SEQUENCE_LSTM "
     "UNIDIRECTIONAL_SEQUENCE_RNN",
     "Rowwise"},
    {"BITWISE_XOR", "BitwiseXor"},
    {"BROADCAST_TO", "Expand"},
    {"CAST", "CastLike"},
    {"CEIL", "Ceil"},
    {"CONCATENATION", "Concat"},
    {"COS ELU EXP GELU HARD_SWISH L2_NORMALIZATION LEAKY_RELU LOG LOGISTIC LOG_SOFTMAX PRELU "
     "RELU_0_TO_1 RELU_N1_TO_1 RELU6 REVERSE_V2 RSQRT SIGN SIN SOFTMAX SQRT SQUARE TANH",
     "Tanh"},
    {"CUMSUM", "CumSum"},
    {"DEQUANTIZE QUANTIZE", "Identity"},
    {"DIV FLOOR_DIV", "Div"},
    {"EQUAL NOT_EQUAL", "Equal"},
    {"EXPAND_DIMS", "Unsqueeze"},
    {"FILL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM", "ConstantOfShape"},
    {"FLOOR", "Floor"},
    {"FLOOR_MOD", "Mod"},
    {"GATHER", "Gather"},
    {"GATHER_ND", "GatherND"},
    {"GREATER", "Greater"},
    {"GREATER_EQUAL", "GreaterOrEqual"},
    {"LESS", "Less"},
    {"LESS_EQUAL", "LessOrEqual"},
    {"LOGICAL_AND", "And"},
    {"LOGICAL_NOT", "Not"},
    {"LOGICAL_OR", "Or"},
    {"MAXIMUM", "Max"},
    {"MEAN", "ReduceMean"},
    {"MINIMUM", "Min"},
    {"MUL", "Mul"},
    {"NEG", "Neg"},
    {"NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", "NonMaxSuppression"},
    {"ONE_HOT", "OneHot"},
    {"POW", "Pow"},
    {"RANGE", "Range"},
    {"REDUCE_MAX", "ReduceMax"},
    {"REDUCE_MIN", "ReduceMin"},
    {"REDUCE_PROD", "ReduceProd"},
    {"RELU", "Relu"},
    {"REVERSE_SEQUENCE", "ReverseSequence"},
    {"RIGHT_SHIFT", "BitShift"},
    {"ROUND", "Round"},
    {"SEGMENT_SUM UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD "
     "UNSORTED_SEGMENT_SUM",
     "Segments"},
    {"SELECT SELECT_V2", "Where"},
    {"SHAPE", "Shape"},
    {"SQUEEZE", "Squeeze"},
    {"SUB", "Sub"},
    {"SUM", "ReduceSum"},
    {"TILE", "Tile"},
    {"TOPK_V2", "TopK"},
    {"UNIQUE", "Unique"},
    {"AVERAGE_POOL_2D CONV_2D DEPTHWISE_CONV_2D MAX_POOL_2D", "", &Translation::slide},
    {"EMBEDDING_LOOKUP", "", &Translation::lookup},
    {"MIRROR_PAD PAD PADV2", "", &Translation::pad},
    {"PACK", "", &Translation::pack},
    {"RESHAPE", "", &Translation::reshape},
    {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", "", &Translation::resize},
    {"SCATTER_ND", "", &Translation::scatter},
    {"SLICE", "", &Translation::slice},
    {"SPARSE_TO_DENSE", "", &Translation::densify},
    {"SPLIT SPLIT_V", "", &Translation::split},
    {"STRIDED_SLICE", "", &Translation::strided_slice},
    {"TRANSPOSE", "", &Translation::transpose},
    {"UNPACK", "", &Translation::unpack},
});

}  // namespace

void translate_tflite(Operator op, Outline& outline) {
  static const TypeIndex<Wording> wordings(kWordings);
  const Wording* const wording = wordings.find(op);
  Translation translation(std::move(op), outline);
  if (wording == nullptr) {
    translation.keep();
  } else if (wording->rewrite == nullptr) {
    translation.rename(wording->counterpart);
  } else {
    (translation.*wording->rewrite)();
  }
}

}  // namespace nnlap::tracing
