#include "host/doctor/known_model.h"

#include <numeric>
#include <protozero/pbf_writer.hpp>

#include "core/model/onnx/fields.h"
#include "core/model/onnx/tensor_proto.h"
#include "core/model/tflite/overlay.h"

namespace nnlap::known_model {
namespace {

constexpr int kInputs = 16;
constexpr int kOutputs = 8;

// Whole numbers from -3 to 3, in no simple pattern.
std::vector<float> scattered(int count, int start) {
  std::vector<float> numbers;
  for (int i = start; i < start + count; ++i)
    numbers.push_back(static_cast<float>((i * i % 251 % 7) - 3));
  return numbers;
}

std::vector<float> weights() { return scattered(kOutputs * kInputs, 20); }  // A row an output.
std::vector<float> biases() { return scattered(kOutputs, 1); }

class TfliteWriter {
 public:
  std::string write() && {
    using tflite::ModelSlot;
    using tflite::OperatorSlot;
    using tflite::SubgraphSlot;
    constexpr int kSchemaVersion = 3;
    constexpr int kFullyConnected = 9;
    constexpr int kFullyConnectedOptions = 8;

    const Offset layer = table({{OperatorSlot::kInputs, integers({0, 1, 2})},
                                {OperatorSlot::kOutputs, integers({3})},
                                {OperatorSlot::kOptions, table({})}},
                               {{OperatorSlot::kOptionsType, kFullyConnectedOptions}});
    const Offset tensors = list({tensor("x", {1, kInputs}, 0), tensor("w", {kOutputs, kInputs}, 1),
                                 tensor("b", {kOutputs}, 2), tensor("y", {1, kOutputs}, 0)});
    const Offset graph = table({{SubgraphSlot::kTensors, tensors},
                                {SubgraphSlot::kInputs, integers({0})},
                                {SubgraphSlot::kOutputs, integers({3})},
                                {SubgraphSlot::kOperators, list({layer})},
                                {SubgraphSlot::kName, builder_.CreateString("main").Union()}});
    const Offset code = table({}, {{tflite::OperatorCodeSlot::kNarrowCode, kFullyConnected},
                                   {tflite::OperatorCodeSlot::kCode, kFullyConnected}});
    builder_.Finish(
        table({{ModelSlot::kOperatorCodes, list({code})},
               {ModelSlot::kSubgraphs, list({graph})},
               {ModelSlot::kBuffers, list({table({}), buffer(weights()), buffer(biases())})}},
              {{ModelSlot::kVersion, kSchemaVersion}}),
        "TFL3");
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  using Offset = tflite::Offset;

  // FlatBuffers are little-endian, so a small number also serves where the field is one byte.
  Offset table(const std::vector<std::pair<int, Offset>>& children,
               const std::vector<std::pair<int, std::int32_t>>& numbers = {}) {
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (const auto& [slot, child] : children) builder_.AddOffset(tflite::field(slot), child);
    for (const auto& [slot, number] : numbers) builder_.AddElement(tflite::field(slot), number);
    return {builder_.EndTable(start)};
  }

  Offset list(const std::vector<Offset>& tables) { return builder_.CreateVector(tables).Union(); }

  Offset integers(const std::vector<std::int32_t>& numbers) {
    return builder_.CreateVector(numbers).Union();
  }

  // Buffer 0 stands for none. The type is f32 by default.
  Offset tensor(const char* name, const std::vector<std::int32_t>& shape, int buffer_index) {
    return table({{tflite::TensorSlot::kShape, integers(shape)},
                  {tflite::TensorSlot::kName, builder_.CreateString(name).Union()}},
                 {{tflite::TensorSlot::kBuffer, buffer_index}});
  }

  Offset buffer(const std::vector<float>& numbers) {
    constexpr std::size_t kAlignment = 16;
    const std::size_t size = numbers.size() * sizeof(float);
    builder_.ForceVectorAlignment(size, 1, kAlignment);
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(numbers.data());
    return table({{tflite::BufferSlot::kData, builder_.CreateVector(bytes, size).Union()}});
  }

  flatbuffers::FlatBufferBuilder builder_;
};

std::string onnx_port(const char* name, int width) {
  std::string shape;
  for (const int size : {1, width}) {
    protozero::pbf_writer writer(shape);
    protozero::pbf_writer(writer, onnx::ShapeField::kDimension)
        .add_int64(onnx::DimensionField::kSize, size);
  }
  std::string tensor;
  protozero::pbf_writer(tensor).add_int32(onnx::TensorTypeField::kElementType,
                                          *code_of_type(onnx::type_codes(), ElementType::kF32));
  protozero::pbf_writer(tensor).add_message(onnx::TensorTypeField::kShape, shape);
  std::string type;
  protozero::pbf_writer(type).add_message(onnx::TypeField::kTensorType, tensor);
  std::string port;
  protozero::pbf_writer(port).add_string(onnx::ValueInfoField::kName, name);
  protozero::pbf_writer(port).add_message(onnx::ValueInfoField::kType, type);
  return port;
}

std::string onnx_constant(const char* name, Shape shape, const std::vector<float>& numbers) {
  return onnx::serialize_tensor(
      name, {ElementType::kF32, std::move(shape), std::as_bytes(std::span(numbers))});
}

std::string onnx_layer() {
  constexpr int kAttributeTypeField = 20;
  constexpr int kIntegerType = 2;
  std::string transposed;
  protozero::pbf_writer attribute(transposed);
  attribute.add_string(onnx::AttributeField::kName, "transB");
  attribute.add_int64(onnx::AttributeField::kInteger, 1);
  attribute.add_enum(kAttributeTypeField, kIntegerType);

  std::string layer;
  protozero::pbf_writer node(layer);
  for (const char* operand : {"x", "w", "b"}) node.add_string(onnx::NodeField::kInput, operand);
  node.add_string(onnx::NodeField::kOutput, "y");
  node.add_string(onnx::NodeField::kType, "Gemm");
  node.add_message(onnx::NodeField::kAttribute, transposed);
  return layer;
}

}  // namespace

std::string as_tflite() { return TfliteWriter().write(); }

std::string as_onnx() {
  using onnx::GraphField;
  constexpr int kIrVersionField = 1;
  constexpr int kIrVersion = 8;
  constexpr int kOpset = 17;

  std::string graph_message;
  protozero::pbf_writer graph(graph_message);
  graph.add_message(GraphField::kNode, onnx_layer());
  graph.add_string(GraphField::kName, "main");
  graph.add_message(GraphField::kInitializer, onnx_constant("w", {kOutputs, kInputs}, weights()));
  graph.add_message(GraphField::kInitializer, onnx_constant("b", {kOutputs}, biases()));
  graph.add_message(GraphField::kInput, onnx_port("x", kInputs));
  graph.add_message(GraphField::kOutput, onnx_port("y", kOutputs));

  std::string file;
  protozero::pbf_writer model(file);
  model.add_int64(kIrVersionField, kIrVersion);
  model.add_message(onnx::ModelField::kGraph, graph_message);
  protozero::pbf_writer(model, onnx::ModelField::kOpset)
      .add_int64(onnx::OpsetField::kVersion, kOpset);
  return file;
}

std::vector<float> input(int sample) { return scattered(kInputs, 150 + (sample * kInputs)); }

std::vector<float> output(int sample) {
  const std::vector<float> x = input(sample);
  const std::vector<float> w = weights();
  std::vector<float> y = biases();
  for (int row = 0; row < kOutputs; ++row)
    y[row] = std::inner_product(x.begin(), x.end(), w.begin() + (row * kInputs), y[row]);
  return y;
}

}  // namespace nnlap::known_model
