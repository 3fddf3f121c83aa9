#include "core/model/tflite/from_circle.h"

#include <flatbuffers/flexbuffers.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/model/tflite/overlay.h"
#include "core/tensor/elements.h"

namespace nnlap::tflite {
namespace {

constexpr std::uint32_t kTfliteVersion = 3;
constexpr int kFullyConnectedCode = 9;
constexpr int kWeightsFormatSlot = 1;
constexpr std::int8_t kCircleShuffledWeights = 127;

constexpr std::uint8_t kCircleMxDetails = 2;
constexpr std::uint8_t kCircleBlockwiseDetails = 3;
constexpr std::byte kTfliteBlockwiseDetails{2};

constexpr int kWhileCode = 119;
constexpr std::int8_t kCastCode = 53;
constexpr std::int8_t kBatchMatMulCode = 126;
constexpr std::uint8_t kBatchMatMulOptionsType = 101;

template <typename... Args>
Error only_in_circle(fmt::format_string<Args...> format, Args&&... args) {
  return usage_error("{}, which .tflite cannot express",
                     fmt::format(format, std::forward<Args>(args)...));
}

bool is_custom_batch_matmul(const FlatTable& code) {
  return operator_code(code) == kCustomOperatorCode &&
         code.string(OperatorCodeSlot::kCustomName) == kCustomBatchMatMul;
}

class Rewriter {
 public:
  explicit Rewriter(std::span<const std::byte> circle) : overlay_(circle) {}

  std::string rewrite() && {
    const FlatTable root = overlay_.root();
    codes_ = root.tables(ModelSlot::kOperatorCodes);
    std::vector<Offset> new_codes;
    for (const FlatTable& code : codes_) new_codes.push_back(rewrite_code(code));
    std::vector<Offset> new_subgraphs;
    for (const FlatTable& subgraph : root.tables(ModelSlot::kSubgraphs)) {
      new_subgraphs.push_back(rewrite_subgraph(subgraph, new_subgraphs.empty()));
    }
    if (has_copies_) new_codes.push_back(builtin_code(kCastCode));
    const auto codes = builder_.CreateVector(new_codes);
    const auto subgraphs = builder_.CreateVector(new_subgraphs);

    const auto start = builder_.StartTable();
    builder_.AddElement(field(ModelSlot::kVersion), kTfliteVersion, 0U);
    builder_.AddOffset(field(ModelSlot::kOperatorCodes), codes);
    builder_.AddOffset(field(ModelSlot::kSubgraphs), subgraphs);
    overlay_.keep(root, {ModelSlot::kDescription, ModelSlot::kBuffers, ModelSlot::kSignatures});
    return overlay_.finish(Offset(builder_.EndTable(start)), "TFL3");
  }

 private:
  Offset rewrite_code(const FlatTable& table) {
    if (const int code = operator_code(table); code < 0) {
      throw only_in_circle("it uses operator {}", builtin_operator_name(code).value_or("unknown"));
    }
    return is_custom_batch_matmul(table) ? builtin_code(kBatchMatMulCode)
                                         : overlay_.original(table);
  }

  Offset builtin_code(std::int8_t code) {
    const auto start = builder_.StartTable();
    builder_.AddElement(field(OperatorCodeSlot::kNarrowCode), code);
    builder_.AddElement<std::int32_t>(field(OperatorCodeSlot::kCode), code);
    return builder_.EndTable(start);
  }

  Offset batch_matmul_options(const FlatTable& op) {
    const auto bytes = op.vector_bytes<std::uint8_t>(OperatorSlot::kCustomOptions);
    const auto* const data = reinterpret_cast<const std::uint8_t*>(bytes.data());
    if (!flexbuffers::VerifyBuffer(data, bytes.size())) {
      throw usage_error("the options of its {} operator are damaged", kCustomBatchMatMul);
    }
    const flexbuffers::Map options = flexbuffers::GetRoot(data, bytes.size()).AsMap();
    const auto start = builder_.StartTable();
    builder_.AddElement<std::uint8_t>(field(0), options["adj_x"].AsUInt8());
    builder_.AddElement<std::uint8_t>(field(1), options["adj_y"].AsUInt8());
    return builder_.EndTable(start);
  }

  Offset rewrite_operator(const FlatTable& op) {
    const auto index = op.scalar<std::uint32_t>(OperatorSlot::kCodeIndex);
    const FlatTable& code = codes_.at(index);
    const auto options = op.table(OperatorSlot::kOptions);
    if (operator_code(code) == kFullyConnectedCode && options &&
        options->scalar<std::int8_t>(kWeightsFormatSlot) == kCircleShuffledWeights) {
      throw only_in_circle("it has a FULLY_CONNECTED operator with shuffled float weights");
    }
    if (!is_custom_batch_matmul(code)) return overlay_.original(op);

    const Offset builtin_options = batch_matmul_options(op);
    const auto start = builder_.StartTable();
    builder_.AddElement(field(OperatorSlot::kCodeIndex), index);
    overlay_.keep(op, {OperatorSlot::kInputs, OperatorSlot::kOutputs});
    builder_.AddElement(field(OperatorSlot::kOptionsType), kBatchMatMulOptionsType);
    builder_.AddOffset(field(OperatorSlot::kOptions), builtin_options);
    return builder_.EndTable(start);
  }

  // LiteRT cannot hand over a tensor that a loop resizes, but can a copy of it. So the loop writes
  // to a new tensor, and a cast to the same type makes the model's output from that.
  void add_loop(const FlatTable& loop, std::span<const std::int64_t> model_outputs,
                std::vector<Offset>& tensors, std::vector<Offset>& operators) {
    std::vector<std::int32_t> results;
    std::vector<Offset> copies;
    for (const std::int64_t tensor : loop.integers(OperatorSlot::kOutputs)) {
      results.push_back(static_cast<std::int32_t>(tensor));
      if (std::ranges::count(model_outputs, tensor) == 0) continue;
      results.back() = static_cast<std::int32_t>(tensors.size());
      tensors.push_back(tensors.at(tensor));
      copies.push_back(copy_operator(results.back(), static_cast<std::int32_t>(tensor)));
    }
    const auto outputs = builder_.CreateVector(results);
    const auto start = builder_.StartTable();
    builder_.AddElement(field(OperatorSlot::kCodeIndex),
                        loop.scalar<std::uint32_t>(OperatorSlot::kCodeIndex));
    builder_.AddElement(field(OperatorSlot::kOptionsType),
                        loop.scalar<std::uint8_t>(OperatorSlot::kOptionsType));
    builder_.AddOffset(field(OperatorSlot::kOutputs), outputs);
    overlay_.keep(loop, {OperatorSlot::kInputs, OperatorSlot::kOptions});
    operators.emplace_back(builder_.EndTable(start));
    operators.insert(operators.end(), copies.begin(), copies.end());
  }

  Offset copy_operator(std::int32_t from, std::int32_t to) {
    has_copies_ = true;
    const auto inputs = builder_.CreateVector(&from, 1);
    const auto outputs = builder_.CreateVector(&to, 1);
    const auto start = builder_.StartTable();
    builder_.AddElement(field(OperatorSlot::kCodeIndex), static_cast<std::uint32_t>(codes_.size()));
    builder_.AddOffset(field(OperatorSlot::kInputs), inputs);
    builder_.AddOffset(field(OperatorSlot::kOutputs), outputs);
    return builder_.EndTable(start);
  }

  void inspect_tensor(const FlatTable& tensor) {
    const std::string_view name = tensor.string(TensorSlot::kName);
    if (tensor.scalar<std::int8_t>(TensorSlot::kType) < 0) {
      throw only_in_circle("tensor '{}' has one of circle's own element types", name);
    }
    if (tensor.scalar<std::int8_t>(TensorSlot::kCircleCompression) != 0) {
      throw only_in_circle("tensor '{}' is compressed", name);
    }
    const auto quantization = tensor.table(TensorSlot::kQuantization);
    if (!quantization) return;
    const auto details = quantization->scalar<std::uint8_t>(QuantizationSlot::kDetailsType);
    if (details == kCircleMxDetails) throw only_in_circle("tensor '{}' has MX scales", name);
    if (details == kCircleBlockwiseDetails) {
      overlay_.patch(quantization->field_position(QuantizationSlot::kDetailsType),
                     kTfliteBlockwiseDetails);
    }
  }

  Offset rewrite_subgraph(const FlatTable& subgraph, bool is_main) {
    if (subgraph.scalar<std::int8_t>(SubgraphSlot::kCircleLayout) != 0) {
      throw only_in_circle("its operators work channels-first");
    }
    std::vector<Offset> tensors;
    for (const FlatTable& tensor : subgraph.tables(SubgraphSlot::kTensors)) {
      inspect_tensor(tensor);
      tensors.push_back(overlay_.original(tensor));
    }
    std::vector<Offset> operators;
    for (const FlatTable& op : subgraph.tables(SubgraphSlot::kOperators)) {
      const FlatTable& code = codes_.at(op.scalar<std::uint32_t>(OperatorSlot::kCodeIndex));
      if (is_main && operator_code(code) == kWhileCode) {
        add_loop(op, subgraph.integers(SubgraphSlot::kOutputs), tensors, operators);
      } else {
        operators.push_back(rewrite_operator(op));
      }
    }
    const auto tensor_list = builder_.CreateVector(tensors);
    const auto operator_list = builder_.CreateVector(operators);
    const auto start = builder_.StartTable();
    overlay_.keep(subgraph, {SubgraphSlot::kInputs, SubgraphSlot::kOutputs, SubgraphSlot::kName});
    builder_.AddOffset(field(SubgraphSlot::kTensors), tensor_list);
    builder_.AddOffset(field(SubgraphSlot::kOperators), operator_list);
    return builder_.EndTable(start);
  }

  Overlay overlay_;
  flatbuffers::FlatBufferBuilder& builder_ = overlay_.builder();
  std::vector<FlatTable> codes_;
  bool has_copies_ = false;
};

}  // namespace

bool is_outdated_circle(const Model& model, const Signature& signature) {
  return std::ranges::count(model.operators_under(signature.subgraph), kCustomBatchMatMul,
                            &Operator::type) != 0;
}

std::string from_circle(std::span<const std::byte> circle) { return Rewriter(circle).rewrite(); }

}  // namespace nnlap::tflite
