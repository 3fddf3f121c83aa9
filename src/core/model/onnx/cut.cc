#include "core/model/onnx/cut.h"

#include <algorithm>
#include <filesystem>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>
#include <unordered_set>

#include "core/base/text.h"
#include "core/model/onnx/fields.h"
#include "core/model/onnx/protobuf.h"
#include "core/model/onnx/tensor_proto.h"
#include "core/model/onnx/value_type.h"

namespace nnlap::onnx {
namespace {

constexpr std::size_t kLargestMessage = std::numeric_limits<std::int32_t>::max();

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

// Rewrites messages so that each tensor in them holds its own data.
class Embedder {
 public:
  explicit Embedder(const Model& model) : model_(&model) {}

  std::string graph(std::string_view message) const {
    return rewrite(message, [&](const Field& field) -> std::optional<std::string> {
      if (field.number == GraphField::kNode) return node(field.bytes);
      if (field.number == GraphField::kInitializer) return tensor(field.bytes);
      return std::nullopt;
    });
  }

 private:
  // `replace` gives a nested message's new contents, or nothing to leave the field alone.
  template <typename Replace>
  static std::string rewrite(std::string_view message, const Replace& replace) {
    std::string out;
    for_each_field(message, [&](const Field& field) {
      if (const std::optional<std::string> contents = replace(field)) {
        protozero::pbf_writer(out).add_message(field.number, *contents);
      } else {
        out += field.whole;
      }
    });
    return out;
  }

  std::string node(std::string_view message) const {
    return rewrite(message, [&](const Field& field) {
      return field.number == NodeField::kAttribute ? std::optional(attribute(field.bytes))
                                                   : std::nullopt;
    });
  }

  std::string attribute(std::string_view message) const {
    return rewrite(message, [&](const Field& field) -> std::optional<std::string> {
      if (field.number == AttributeField::kGraph) return graph(field.bytes);
      if (field.number == AttributeField::kTensor) return tensor(field.bytes);
      return std::nullopt;
    });
  }

  std::string tensor(std::string_view message) const {
    const TensorProto proto(message);
    const auto& external = proto.external();
    if (!external) return std::string(message);
    const std::string path = std::filesystem::path(model_->file.path()).parent_path() /
                             std::filesystem::path(external->location).lexically_normal();
    const auto file = std::ranges::find(model_->weight_files, path, &MappedFile::path);
    if (file == model_->weight_files.end())
      throw usage_error("tensor '{}' is an attribute with external data", proto.name());
    return proto.with_data(as_text(file->bytes())
                               .substr(external->offset, external->length.value_or(byte_size(
                                                             proto.type(), proto.shape()))));
  }

  const Model* model_;
};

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
      bool keep =
          field.number == GraphField::kName || field.number == GraphField::kSparseInitializer;
      if (field.number == GraphField::kNode)
        keep = std::ranges::binary_search(segment_->cut->operators, node++);
      if (field.number == GraphField::kValueInfo) keep = inner_.contains(name_in(field));
      if (field.number == GraphField::kInitializer) {
        const std::string name = TensorProto(field.bytes).name();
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

  void add_port(std::string& graph, std::uint32_t number, const TensorSpec& spec) const {
    std::string info;
    const auto declared = declared_.find(spec.name);
    const bool is_tensor =
        declared == declared_.end() || holder_of(declared->second) == Holder::kTensor;
    if (const auto code = code_of_type(type_codes(), spec.type);
        code && is_tensor && spec.has_fixed_shape()) {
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

std::string write_model(const Model& model, const Segment& segment, bool embed) {
  std::string out;
  for_each_field(as_text(model.file.bytes()), [&](const Field& field) {
    if (field.number != ModelField::kGraph) {
      out += field.whole;
      return;
    }
    std::string graph = GraphCutter(model, segment).cut(field.bytes);
    if (embed && !model.weight_files.empty()) graph = Embedder(model).graph(graph);
    if (graph.size() > kLargestMessage) {
      throw usage_error(
          "with its weights, this part of the model is larger than the 2 GB of an ONNX file")
          .with_hint(
              "cut it into smaller parts, or run it on ort, which reads the weights in place");
    }
    protozero::pbf_writer(out).add_message(field.number, graph);
  });
  return out;
}

}  // namespace

std::string write_cut(const Model& model, const Segment& segment) {
  return write_model(model, segment, true);
}

std::string cut_in_place(const Model& model, const Segment& segment) {
  return write_model(model, segment, false);
}

}  // namespace nnlap::onnx
