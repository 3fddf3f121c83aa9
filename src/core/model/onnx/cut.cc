#include "core/model/onnx/cut.h"

#include <algorithm>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <unordered_set>

#include "core/base/text.h"
#include "core/model/onnx/external_data.h"
#include "core/model/onnx/fields.h"
#include "core/model/onnx/protobuf.h"
#include "core/model/onnx/tensor_proto.h"
#include "core/model/onnx/value_type.h"

namespace nnlap::onnx {
namespace {

std::string fixed_value_info(const TensorSpec& spec, int type_code) {
  std::string shape;
  for (const std::int64_t size : *spec.shape) {
    protozero::pbf_writer writer(shape);
    protozero::pbf_writer(writer, ShapeField::kDimension).add_int64(DimensionField::kSize, size);
  }
  std::string message;
  protozero::pbf_writer info(message);
  info.add_string(ValueInfoField::kName, spec.name);
  protozero::pbf_writer type(info, ValueInfoField::kType);
  protozero::pbf_writer tensor(type, TypeField::kTensorType);
  tensor.add_int32(TensorTypeField::kElementType, type_code);
  tensor.add_message(TensorTypeField::kShape, shape);
  tensor.commit();
  type.commit();
  return message;
}

// The fields of a model's file, with those of its graph by what they describe.
class FileIndex {
 public:
  // Each is a whole field, or empty.
  struct Tensor {
    std::string_view weights;
    std::string_view value_info;
    Field input;
    std::string_view declaration;  // The message that makes it an input or an output.
  };

  explicit FileIndex(std::string_view file) {
    std::string_view graph;
    for_each_field(file, [&](const Field& field) {
      if (field.number == ModelField::kGraph) {
        graph = field.bytes;
      } else {
        (graph.empty() ? before_graph : after_graph).push_back(field.whole);
      }
    });
    for_each_field(graph, [&](const Field& field) { add(field); });
  }

  Tensor tensor(std::string_view name) const {
    const auto found = tensors_.find(name);
    return found == tensors_.end() ? Tensor() : found->second;
  }

  std::vector<std::string_view> before_graph;
  std::vector<std::string_view> after_graph;
  std::string_view graph_name;
  std::vector<std::string_view> nodes;

 private:
  void add(const Field& field) {
    const auto described = [&]() -> Tensor& {
      return tensors_[std::string(find_field(field.bytes, ValueInfoField::kName).bytes)];
    };
    const auto add_weights = [&](std::string_view name) {
      std::string_view& weights = tensors_[std::string(name)].weights;
      if (weights.empty()) weights = field.whole;
    };
    if (field.number == GraphField::kName) graph_name = field.whole;
    if (field.number == GraphField::kNode) nodes.push_back(field.whole);
    if (field.number == GraphField::kInitializer) add_weights(TensorProto(field.bytes).name());
    if (field.number == GraphField::kSparseInitializer) add_weights(name_of_sparse(field.bytes));
    if (field.number == GraphField::kValueInfo) described().value_info = field.whole;
    if (field.number == GraphField::kInput) described().input = field;
    if (field.number == GraphField::kInput || field.number == GraphField::kOutput)
      described().declaration = field.bytes;
  }

  std::map<std::string, Tensor, std::less<>> tensors_;
};

// Appends fields of the file in the order in which they stand there.
void append_in_order(std::string& message, std::vector<std::string_view> fields) {
  std::ranges::sort(fields, {}, [](std::string_view field) { return field.data(); });
  for (const std::string_view field : fields) message += field;
}

class GraphCutter {
 public:
  GraphCutter(const Model& model, const FileIndex& file, const Segment& segment)
      : file_(&file), segment_(&segment) {
    const auto note_operands = [&](const Operator* op) {
      for (const ValueId id : op->inputs) note(model, id, used_);
      for (const std::size_t body : op->bodies) {
        for (const ValueId id : model.subgraphs[body].outputs) note(model, id, used_);
      }
    };
    for (const std::size_t index : segment.cut->operators) {
      const Operator& op = model.subgraphs.front().operators.at(index);
      note_operands(&op);
      for (const std::size_t body : op.bodies)
        std::ranges::for_each(model.operators_under(body), note_operands);
      for (const ValueId id : op.outputs) note(model, id, inner_);
    }
    for (const ValueId id : segment.cut->outputs) {
      note(model, id, used_);
      inner_.erase(model.values.at(id).spec.name);
    }
    // A value that the segment is given takes the place of the file's default.
    for (const TensorSpec& spec : segment.inputs) used_.erase(spec.name);
  }

  std::string cut() const {
    std::vector<std::string_view> kept{file_->graph_name};
    std::vector<std::string_view> kept_inputs;
    for (const std::size_t index : segment_->cut->operators) kept.push_back(file_->nodes.at(index));
    for (const std::string_view name : inner_) kept.push_back(file_->tensor(name).value_info);
    for (const std::string_view name : used_) {
      const FileIndex::Tensor tensor = file_->tensor(name);
      kept.push_back(tensor.weights);
      // Old files must list their weights among the inputs. An optional that is left out stays one.
      if (!tensor.weights.empty() || holder_of(tensor.input.bytes) == Holder::kOptional)
        kept_inputs.push_back(tensor.input.whole);
    }
    std::string out;
    append_in_order(out, std::move(kept));
    for (const TensorSpec& spec : segment_->inputs) add_port(out, GraphField::kInput, spec);
    for (const TensorSpec& spec : segment_->outputs) add_port(out, GraphField::kOutput, spec);
    append_in_order(out, std::move(kept_inputs));
    return out;
  }

 private:
  using Names = std::unordered_set<std::string_view>;

  static void note(const Model& model, ValueId id, Names& names) {
    if (id != kNoValue) names.insert(model.values.at(id).spec.name);
  }

  void add_port(std::string& graph, std::uint32_t number, const TensorSpec& spec) const {
    std::string info;
    const std::string_view declared = file_->tensor(spec.name).declaration;
    const bool is_tensor = declared.empty() || holder_of(declared) == Holder::kTensor;
    if (const auto code = code_of_type(type_codes(), spec.type);
        code && is_tensor && kind_of(spec.type) != ElementKind::kOpaque && spec.has_fixed_shape()) {
      info = fixed_value_info(spec, *code);
    } else if (!declared.empty()) {
      info = declared;
    } else {
      protozero::pbf_writer(info).add_string(ValueInfoField::kName, spec.name);
    }
    protozero::pbf_writer(graph).add_message(number, info);
  }

  const FileIndex* file_;
  const Segment* segment_;
  Names used_;
  Names inner_;
};

}  // namespace

std::string write_cut(const Model& model, const Segment& segment) {
  std::string cut = cut_in_place(model, segment);
  if (model.weight_files.empty()) return cut;
  return with_weights_inside(model, cut);
}

std::string cut_in_place(const Model& model, const Segment& segment) {
  const auto& file = model.cut_index.get<FileIndex>(as_text(model.file.bytes()));
  std::string out;
  append_in_order(out, file.before_graph);
  protozero::pbf_writer(out).add_message(ModelField::kGraph,
                                         GraphCutter(model, file, segment).cut());
  append_in_order(out, file.after_graph);
  return out;
}

}  // namespace nnlap::onnx
