#include "core/model/matrix_operators.h"

#include <algorithm>
#include <array>

namespace nnlap {
namespace {

enum class Formula : std::uint8_t {
  kFiltersFirst,    // Each output element takes one filter; weights are [filters, ...].
  kFiltersLast,     // As kFiltersFirst, but weights are [..., filters].
  kScattered,       // Each input element meets weights[its channel].
  kScatteredLast,   // As kScattered, with the input channel last in the weights.
  kGroupFilters,    // As kFiltersFirst, but weights are [groups, filters of a group, ...].
  kGroupScattered,  // As kScattered, with the groups first in the same way.
  kProduct,         // Each output element takes a row of the left matrix.
  kRecurrent,       // Each step takes the gates' matrices, inputs 1 to `weights`, once.
  kUnknown,
};

struct Kind {
  std::string_view type;
  std::size_t activations;
  std::size_t weights;
  Formula formula;
};

using enum Formula;

constexpr auto kKinds = std::to_array<Kind>({
    {"CONV_2D", 0, 1, kFiltersFirst},
    {"FULLY_CONNECTED", 0, 1, kFiltersFirst},
    {"DEPTHWISE_CONV_2D", 0, 1, kFiltersLast},
    {"CONV_3D", 0, 1, kFiltersLast},
    {"TRANSPOSE_CONV", 2, 1, kScatteredLast},
    {"Convolution2DTransposeBias", 0, 1, kScatteredLast},
    {"BATCH_MATMUL", 0, 1, kProduct},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", 0, 8, kRecurrent},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", 0, 2, kRecurrent},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", 0, 8, kUnknown},
    {"BIDIRECTIONAL_SEQUENCE_RNN", 0, 2, kUnknown},
    {"CONV_3D_TRANSPOSE", 2, 1, kScatteredLast},
    {"SVDF", 0, 1, kUnknown},
    {"STABLEHLO_CONVOLUTION", 0, 1, kUnknown},
    {"STABLEHLO_DOT_GENERAL", 0, 1, kUnknown},
    {"Conv", 0, 1, kFiltersFirst},
    {"ConvInteger", 0, 1, kFiltersFirst},
    {"QLinearConv", 0, 3, kFiltersFirst},
    {"ConvTranspose", 0, 1, kScattered},
    {"GRU", 0, 2, kRecurrent},
    {"RNN", 0, 2, kRecurrent},
    {"LSTM", 0, 2, kRecurrent},
    {"Gemm", 0, 1, kProduct},
    {"MatMul", 0, 1, kProduct},
    {"MatMulInteger", 0, 1, kProduct},
    {"QLinearMatMul", 0, 3, kProduct},
    {"GroupConvolution", 0, 1, kGroupFilters},
    {"GroupConvolutionBackpropData", 0, 1, kGroupScattered},
    {"com.microsoft:FusedConv", 0, 1, kFiltersFirst},
    {"com.microsoft:NhwcFusedConv", 0, 1, kFiltersFirst},
    {"com.microsoft:QLinearConv", 0, 3, kFiltersFirst},
    {"com.microsoft.nchwc:Conv", 0, 1, kFiltersFirst},
    {"com.microsoft:FusedGemm", 0, 1, kProduct},
    {"com.microsoft:FusedMatMul", 0, 1, kProduct},
    {"com.microsoft:MatMulNBits", 0, 1, kProduct},
    {"com.microsoft:QGemm", 0, 3, kProduct},
    {"com.microsoft:DynamicQuantizeMatMul", 0, 1, kProduct},
    {"com.microsoft:MatMulIntegerToFloat", 0, 1, kProduct},
    {"com.microsoft:Attention", 0, 1, kUnknown},
    {"com.microsoft:QAttention", 0, 1, kUnknown},
    {"Attention", 0, 1, kUnknown},
    {"ScaledDotProductAttention", 0, 1, kUnknown},
    {"DeformableConvolution", 0, 2, kUnknown},
    {"DeformConv", 0, 1, kUnknown},
    {"Einsum", 0, 1, kUnknown},
});

const Kind* kind_of(const Operator& op) {
  const auto* const kind = std::ranges::find(kKinds, op.known_type(), &Kind::type);
  const bool complete = kind != kKinds.end() && op.input(kind->activations) != kNoValue &&
                        op.input(kind->weights) != kNoValue;
  return complete ? kind : nullptr;
}

// Null unless it is fixed, with at least one axis and one element.
const Shape* usable_shape(ValueId id, std::span<const TensorSpec> values) {
  if (id == kNoValue) return nullptr;
  const auto& shape = values[id].shape;
  return shape && !shape->empty() && std::ranges::min(*shape) > 0 ? &*shape : nullptr;
}

double size_of(std::span<const std::int64_t> shape) {
  double size = 1;
  for (const std::int64_t extent : shape) size *= static_cast<double>(extent);
  return size;
}

// The left matrix is rows x inner or its transpose, and the output tells which extent is the rows.
double inner_extent(const Shape& left, const Shape& right, const Shape& output) {
  if (left.size() < 2 || right.size() < 2 || output.size() < 2) {
    return static_cast<double>(left.back());
  }
  return size_of(std::span(left).last(2)) / static_cast<double>(output[output.size() - 2]);
}

std::optional<double> recurrent_weights(const Operator& op, const Kind& kind,
                                        std::span<const TensorSpec> values) {
  // The .tflite operator named LSTM spreads its gates over eight inputs, as its successors do.
  constexpr std::size_t kMostOnnxInputs = 8;
  const std::size_t last = op.inputs.size() > kMostOnnxInputs ? 8 : kind.weights;
  double size = 0;
  for (std::size_t i = 1; i <= last; ++i) {
    if (op.input(i) == kNoValue) continue;
    const Shape* const shape = usable_shape(op.input(i), values);
    if (shape == nullptr) return std::nullopt;
    size += size_of(*shape);
  }
  return size;
}

}  // namespace

std::optional<MatrixOperands> matrix_operands(const Operator& op) {
  const Kind* const kind = kind_of(op);
  if (kind == nullptr) return std::nullopt;
  return MatrixOperands{op.input(kind->activations), op.input(kind->weights)};
}

std::optional<double> multiply_accumulates(const Operator& op, std::span<const TensorSpec> values) {
  const Kind* const kind = kind_of(op);
  if (kind == nullptr) return op.custom ? std::nullopt : std::optional(0.0);
  const Shape* const input = usable_shape(op.input(kind->activations), values);
  const Shape* const weights = usable_shape(op.input(kind->weights), values);
  const Shape* const output = op.outputs.empty() ? nullptr : usable_shape(op.outputs[0], values);
  if (input == nullptr || weights == nullptr) return std::nullopt;

  const auto per = [](const Shape& shape, std::int64_t extent) {
    return size_of(shape) / static_cast<double>(extent);
  };
  if (kind->formula == kRecurrent) {
    const auto gates = recurrent_weights(op, *kind, values);
    return gates ? std::optional(per(*input, input->back()) * *gates) : std::nullopt;
  }
  if (output == nullptr) return std::nullopt;
  switch (kind->formula) {
    case kFiltersFirst:
      return size_of(*output) * per(*weights, weights->front());
    case kFiltersLast:
      return size_of(*output) * per(*weights, weights->back());
    case kScattered:
      return size_of(*input) * per(*weights, weights->front());
    case kScatteredLast:
      return size_of(*input) * per(*weights, weights->back());
    case kGroupFilters:
    case kGroupScattered:
      if (weights->size() < 2) return std::nullopt;
      return size_of(kind->formula == kGroupFilters ? *output : *input) *
             size_of(std::span(*weights).subspan(2));
    case kProduct:
      return size_of(*output) * inner_extent(*input, *weights, *output);
    default:
      return std::nullopt;
  }
}

}  // namespace nnlap
