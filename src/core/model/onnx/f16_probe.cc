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

std::vector<const Operator*> operators_in(const Model& model, std::size_t graph,
                                          const Segment& segment) {
  if (!segment.cut) return model.operators_under(graph);
  std::vector<const Operator*> operators;
  for (const std::size_t index : segment.cut->operators) {
    const Operator& op = model.subgraphs[graph].operators[index];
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

std::string graph_of_one(std::string_view node, const Operator& op,
                         std::span<const TensorSpec> values) {
  const std::string& output = values[op.outputs.front()].name;
  std::string graph;
  protozero::pbf_writer writer(graph);
  writer.add_string(GraphField::kName, "probe");
  writer.add_message(GraphField::kNode, std::string(node));
  for (const ValueId id : std::set(op.inputs.begin(), op.inputs.end())) {
    if (id != kNoValue) writer.add_message(GraphField::kInput, shapeless_input(values[id]));
  }
  protozero::pbf_writer(writer, GraphField::kOutput).add_string(ValueInfoField::kName, output);
  return graph;
}

}  // namespace

F16Probes::F16Probes(const Model& model, const Signature& signature)
    : model_(&model), graph_(signature.subgraph) {
  const auto is_f16 = [](const Value& value) { return value.spec.type == ElementType::kF16; };
  if (model.format != ModelFormat::kOnnx || std::ranges::none_of(model.values, is_f16)) return;
  values_ = infer_values(model, signature, {});
  const std::string_view message = as_text(model.file.bytes());
  for_each_field(message, [&](const Field& field) {
    if (field.number == ModelField::kIrVersion || field.number == ModelField::kOpset)
      versions_ += field.whole;
  });
  list_nodes(find_field(message, ModelField::kGraph).bytes);
}

void F16Probes::list_nodes(std::string_view graph) {
  for_each_field(graph, [&](const Field& node) {
    if (node.number != GraphField::kNode) return;
    for_each_field(node.bytes, [&](const Field& field) {
      if (field.number == NodeField::kOutput) nodes_[field.bytes].push_back(node.bytes);
      if (field.number == NodeField::kAttribute)
        list_nodes(find_field(field.bytes, AttributeField::kGraph).bytes);
    });
  });
}

std::string_view F16Probes::node_of(const Operator& op) const {
  for (const std::string_view node : nodes_.at(values_[op.outputs.front()].name)) {
    if (op.type.ends_with(find_field(node, NodeField::kType).bytes)) return node;
  }
  return {};
}

std::vector<std::uint8_t> F16Probes::of(const Segment& segment) const {
  if (values_.empty()) return {};
  const Operator* const op = choose_probed(operators_in(*model_, graph_, segment), values_);
  if (op == nullptr) return {};
  std::string probe = versions_;
  protozero::pbf_writer(probe).add_message(ModelField::kGraph,
                                           graph_of_one(node_of(*op), *op, values_));
  return {probe.begin(), probe.end()};
}

}  // namespace nnlap::onnx
