#include "core/model/onnx/f16_probe.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <set>

#include "core/base/text.h"
#include "core/model/matrix_operators.h"
#include "core/model/onnx/fields.h"
#include "core/model/onnx/protobuf.h"
#include "core/model/onnx/tensor_proto.h"
#include "core/model/read.h"

namespace nnlap::onnx {
namespace {

// These move elements of any type, so they say nothing of the arithmetic.
constexpr std::string_view kMovers =
    "Cast CastLike Concat DepthToSpace Dropout Expand Flatten Gather GatherElements GatherND "
    "Identity Pad Reshape ScatterElements ScatterND Shape Size Slice SpaceToDepth Split Squeeze "
    "Tile Transpose Unsqueeze Where";

std::vector<const Operator*> operators_in(const Model& model, const Signature& signature,
                                          const Segment& segment) {
  if (!segment.cut) return model.operators_under(signature.subgraph);
  std::vector<const Operator*> operators;
  for (const std::size_t index : segment.cut->operators) {
    const Operator& op = model.subgraphs[signature.subgraph].operators[index];
    operators.push_back(&op);
    for (const std::size_t body : op.bodies)
      std::ranges::copy(model.operators_under(body), std::back_inserter(operators));
  }
  return operators;
}

const Operator* choose_probed(std::vector<const Operator*> operators,
                              std::span<const TensorSpec> values) {
  const auto is_matrix = [](const Operator* op) { return matrix_operands(*op).has_value(); };
  const bool has_matrix = std::ranges::any_of(operators, is_matrix);
  const auto movers = tokens(kMovers);
  const auto found = std::ranges::find_if(operators, [&](const Operator* op) {
    const bool computes = has_matrix
                              ? is_matrix(op)
                              : op->bodies.empty() && std::ranges::count(movers, op->type) == 0;
    return computes && !op->outputs.empty() && op->outputs.front() != kNoValue &&
           std::ranges::any_of(op->inputs, [&](ValueId id) {
             return id != kNoValue && values[id].type == ElementType::kF16;
           });
  });
  return found == operators.end() ? nullptr : *found;
}

// The node of this type that makes `output`, in the graph or in a body below it; or empty.
std::string_view find_node(std::string_view graph, std::string_view type, std::string_view output) {
  std::string_view found;
  for_each_field(graph, [&](const Field& node) {
    if (node.number != GraphField::kNode) return;
    for_each_field(node.bytes, [&](const Field& field) {
      if (!found.empty()) return;
      if (field.number == NodeField::kAttribute) {
        found = find_node(find_field(field.bytes, AttributeField::kGraph).bytes, type, output);
      } else if (field.number == NodeField::kOutput && field.bytes == output &&
                 type.ends_with(find_field(node.bytes, NodeField::kType).bytes)) {
        found = node.bytes;
      }
    });
  });
  return found;
}

// An operand whose type is not known is taken to be like its f16 neighbour.
std::string shapeless_input(const TensorSpec& spec) {
  const ElementType type = spec.type == ElementType::kOther ? ElementType::kF16 : spec.type;
  std::string tensor;
  protozero::pbf_writer(tensor).add_int32(TensorTypeField::kElementType,
                                          code_of_type(type_codes(), type).value_or(0));
  std::string message;
  protozero::pbf_writer info(message);
  info.add_string(ValueInfoField::kName, spec.name);
  protozero::pbf_writer(info, ValueInfoField::kType).add_message(TypeField::kTensorType, tensor);
  return message;
}

std::string graph_of_one(std::string_view whole, const Operator& op,
                         std::span<const TensorSpec> values) {
  const std::string& output = values[op.outputs.front()].name;
  std::string graph;
  protozero::pbf_writer writer(graph);
  writer.add_string(GraphField::kName, "probe");
  writer.add_message(GraphField::kNode, std::string(find_node(whole, op.type, output)));
  for (const ValueId id : std::set(op.inputs.begin(), op.inputs.end())) {
    if (id != kNoValue) writer.add_message(GraphField::kInput, shapeless_input(values[id]));
  }
  protozero::pbf_writer(writer, GraphField::kOutput).add_string(ValueInfoField::kName, output);
  return graph;
}

}  // namespace

std::vector<std::uint8_t> f16_probe(const Model& model, const Signature& signature,
                                    const Segment& segment) {
  const auto is_f16 = [](const Value& value) { return value.spec.type == ElementType::kF16; };
  if (std::ranges::none_of(model.values, is_f16)) return {};
  const std::vector<TensorSpec> values = infer_values(model, signature, {});
  const Operator* const op = choose_probed(operators_in(model, signature, segment), values);
  if (op == nullptr) return {};
  std::string probe;
  for_each_field(as_text(model.file.bytes()), [&](const Field& field) {
    if (field.number == ModelField::kIrVersion || field.number == ModelField::kOpset)
      probe += field.whole;
    if (field.number == ModelField::kGraph)
      protozero::pbf_writer(probe).add_message(field.number,
                                               graph_of_one(field.bytes, *op, values));
  });
  return {probe.begin(), probe.end()};
}

}  // namespace nnlap::onnx
