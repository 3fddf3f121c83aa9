#include "model/extra_outputs.h"

#include <protozero/pbf_writer.hpp>

#include "base/text.h"
#include "model/onnx/fields.h"
#include "model/onnx/protobuf.h"
#include "model/onnx/tensor_proto.h"
#include "model/tflite/overlay.h"

namespace nnlap {
namespace {

std::string onnx_value_info(const TensorSpec& spec) {
  std::string message;
  protozero::pbf_writer info(message);
  info.add_string(onnx::ValueInfoField::kName, spec.name);
  if (const auto code = code_of_type(onnx::type_codes(), spec.type)) {
    protozero::pbf_writer type(info, onnx::ValueInfoField::kType);
    protozero::pbf_writer(type, onnx::TypeField::kTensorType)
        .add_int32(onnx::TensorTypeField::kElementType, *code);
  }
  return message;
}

std::string onnx_with_outputs(const Model& model, std::span<const ValueId> extra,
                              std::span<const TensorSpec> specs) {
  std::string outputs;
  for (const ValueId id : extra) {
    protozero::pbf_writer(outputs).add_message(onnx::GraphField::kOutput,
                                               onnx_value_info(specs[id]));
  }
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  onnx::for_each_field(as_text(model.file.bytes()), [&](const onnx::Field& field) {
    if (field.is_varint) {
      writer.add_uint64(field.number, field.varint);
    } else {
      writer.add_bytes_vectored(
          field.number, field.bytes,
          std::string_view(field.number == onnx::ModelField::kGraph ? outputs : ""));
    }
  });
  return bytes;
}

// The first graph's values are its tensors, in order.
std::string tflite_with_outputs(const Model& model, std::span<const ValueId> extra) {
  using tflite::ModelSlot;
  using tflite::SubgraphSlot;
  tflite::Overlay overlay(model.file.bytes());
  flatbuffers::FlatBufferBuilder& builder = overlay.builder();
  const FlatTable root = overlay.root();
  const std::vector<FlatTable> graphs = root.tables(ModelSlot::kSubgraphs);

  std::vector<std::int32_t> outputs(model.subgraphs.front().outputs.begin(),
                                    model.subgraphs.front().outputs.end());
  outputs.insert(outputs.end(), extra.begin(), extra.end());
  const auto output_list = builder.CreateVector(outputs);
  const auto graph = builder.StartTable();
  builder.AddOffset(tflite::field(SubgraphSlot::kOutputs), output_list);
  overlay.keep(graphs.front(), {SubgraphSlot::kTensors, SubgraphSlot::kInputs,
                                SubgraphSlot::kOperators, SubgraphSlot::kName});
  std::vector<tflite::Offset> new_graphs{tflite::Offset(builder.EndTable(graph))};
  for (const FlatTable& other : std::span(graphs).subspan(1))
    new_graphs.push_back(overlay.original(other));

  const auto graph_list = builder.CreateVector(new_graphs);
  const auto start = builder.StartTable();
  builder.AddElement(tflite::field(ModelSlot::kVersion),
                     root.scalar<std::uint32_t>(ModelSlot::kVersion), 0U);
  builder.AddOffset(tflite::field(ModelSlot::kSubgraphs), graph_list);
  overlay.keep(root, {ModelSlot::kOperatorCodes, ModelSlot::kDescription, ModelSlot::kBuffers});
  return overlay.finish(tflite::Offset(builder.EndTable(start)),
                        model.format == ModelFormat::kCircle ? "CIR0" : "TFL3");
}

}  // namespace

std::string with_extra_outputs(const Model& model, std::span<const ValueId> extra,
                               std::span<const TensorSpec> specs) {
  return model.format == ModelFormat::kOnnx ? onnx_with_outputs(model, extra, specs)
                                            : tflite_with_outputs(model, extra);
}

}  // namespace nnlap
