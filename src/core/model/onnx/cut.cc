#include "core/model/onnx/cut.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>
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

class GraphCutter {
 public:
  GraphCutter(const Model& model, const Segment& segment) : segment_(&segment) {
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

  std::string cut(std::string_view graph) {
    std::string out;
    std::size_t node = 0;
    std::unordered_set<std::string> weights;
    std::vector<Field> inputs;
    for_each_field(graph, [&](const Field& field) {
      bool keep = field.number == GraphField::kName;
      if (field.number == GraphField::kNode)
        keep = std::ranges::binary_search(segment_->cut->operators, node++);
      if (field.number == GraphField::kValueInfo) keep = inner_.contains(name_in(field));
      if (field.number == GraphField::kInitializer ||
          field.number == GraphField::kSparseInitializer) {
        const std::string name = weights_name_in(field);
        keep = used_.contains(name) && weights.insert(name).second;
      }
      if (field.number == GraphField::kInput) inputs.push_back(field);
      if (field.number == GraphField::kInput || field.number == GraphField::kOutput)
        declared_[name_in(field)] = field.bytes;
      if (keep) out += field.whole;
    });
    for (const TensorSpec& spec : segment_->inputs) add_port(out, GraphField::kInput, spec);
    for (const TensorSpec& spec : segment_->outputs) add_port(out, GraphField::kOutput, spec);
    // Old files must list their weights among the inputs. An optional that is left out stays one.
    for (const Field& input : inputs) {
      const std::string_view name = name_in(input);
      if (weights.contains(std::string(name)) ||
          (holder_of(input.bytes) == Holder::kOptional && used_.contains(name)))
        out += input.whole;
    }
    return out;
  }

 private:
  using Names = std::unordered_set<std::string_view>;

  static void note(const Model& model, ValueId id, Names& names) {
    if (id != kNoValue) names.insert(model.values.at(id).spec.name);
  }

  static std::string_view name_in(const Field& value_info) {
    return find_field(value_info.bytes, ValueInfoField::kName).bytes;
  }

  static std::string weights_name_in(const Field& initializer) {
    return initializer.number == GraphField::kInitializer
               ? TensorProto(initializer.bytes).name()
               : std::string(name_of_sparse(initializer.bytes));
  }

  void add_port(std::string& graph, std::uint32_t number, const TensorSpec& spec) const {
    std::string info;
    const auto declared = declared_.find(spec.name);
    const bool is_tensor =
        declared == declared_.end() || holder_of(declared->second) == Holder::kTensor;
    if (const auto code = code_of_type(type_codes(), spec.type);
        code && is_tensor && kind_of(spec.type) != ElementKind::kOpaque && spec.has_fixed_shape()) {
      info = fixed_value_info(spec, *code);
    } else if (declared != declared_.end()) {
      info = declared->second;
    } else {
      protozero::pbf_writer(info).add_string(ValueInfoField::kName, spec.name);
    }
    protozero::pbf_writer(graph).add_message(number, info);
  }

  const Segment* segment_;
  Names used_;
  Names inner_;
  std::unordered_map<std::string_view, std::string_view> declared_;
};

}  // namespace

std::string write_cut(const Model& model, const Segment& segment) {
  std::string cut = cut_in_place(model, segment);
  if (model.weight_files.empty()) return cut;
  return with_weights_inside(model, cut);
}

std::string cut_in_place(const Model& model, const Segment& segment) {
  std::string out;
  for_each_field(as_text(model.file.bytes()), [&](const Field& field) {
    if (field.number == ModelField::kGraph) {
      protozero::pbf_writer(out).add_message(field.number,
                                             GraphCutter(model, segment).cut(field.bytes));
    } else {
      out += field.whole;
    }
  });
  return out;
}

}  // namespace nnlap::onnx
