#include "core/model/onnx/reader.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/allowance.h"
#include "core/model/onnx/fields.h"
#include "core/model/onnx/protobuf.h"
#include "core/model/onnx/tensor_proto.h"
#include "core/model/onnx/value_type.h"
#include "core/model/weights.h"
#include "core/tensor/elements.h"

namespace nnlap::onnx {
namespace {

// Before this, a file had to list every weight among its inputs.
constexpr std::int64_t kFirstIrWithDefaults = 4;

bool is_standard(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

std::optional<std::vector<double>> small_contents(const TensorProto& proto) {
  if (proto.external() || !keeps_contents(proto.type(), proto.shape())) return std::nullopt;
  return contents_of(proto.type(), proto.decode().view().bytes);
}

// A Constant node may give its value as a number or a list instead of a tensor.
void read_plain_constant(const Attribute& attribute, Value& value) {
  const bool integers = attribute.name.starts_with("value_int");
  if (!integers && !attribute.name.starts_with("value_float")) return;
  std::vector<double> numbers = attribute.reals;
  for (const std::int64_t integer : attribute.integers) {
    numbers.push_back(static_cast<double>(integer));
  }
  value.constant = true;
  value.spec.type = integers ? ElementType::kI64 : ElementType::kF32;
  value.spec.shape = attribute.name.ends_with('s') ? Shape{std::ssize(numbers)} : Shape{};
  if (std::ssize(numbers) <= kMostKeptElements) value.contents = std::move(numbers);
}

class Reader {
 public:
  explicit Reader(const MappedFile& file) {
    model_.format = ModelFormat::kOnnx;
    model_.file = file;
  }

  Model read(std::string_view message) && {
    std::string_view graph;
    bool has_opset = false;
    for_each_field(message, [&](const Field& field) {
      if (field.number == ModelField::kGraph) graph = field.bytes;
      if (field.number != ModelField::kOpset) return;
      has_opset = true;
      if (is_standard(find_field(field.bytes, OpsetField::kDomain).bytes)) {
        model_.opset = find_field(field.bytes, OpsetField::kVersion).integer();
      }
    });
    // The operator sets follow the graph, so a file cut between the two ends here.
    if (graph.empty() || !has_opset) throw damaged_message();
    model_.producer = trim(fmt::format("{} {}", find_field(message, ModelField::kProducer).bytes,
                                       find_field(message, ModelField::kProducerVersion).bytes));

    has_defaults_ = find_field(message, ModelField::kIrVersion).integer() >= kFirstIrWithDefaults;
    model_.signatures.push_back(signature_of(model_, read_graph(graph), allowance_));
    model_.signatures.back().optional_inputs = std::move(optional_inputs_);
    return std::move(model_);
  }

 private:
  using Scope = std::unordered_map<std::string, ValueId>;

  ValueId define(std::string_view name) {
    if (name.empty()) return kNoValue;
    const auto [entry, added] = scopes_.back().emplace(name, model_.values.size());
    if (!added) return entry->second;
    allowance_.count_tensor();
    allowance_.count_bytes(name.size());
    model_.values.emplace_back().spec.name = name;
    return entry->second;
  }

  // A name that is used before it is defined gets a value all the same: engines sort the nodes.
  ValueId look_up(std::string_view name) {
    const std::string key(name);
    for (std::size_t depth = scopes_.size(); depth-- > 0;) {
      const auto found = scopes_[depth].find(key);
      if (found != scopes_[depth].end()) return found->second;
    }
    return define(name);
  }

  Value& value_at(ValueId id) {
    if (id == kNoValue) throw usage_error("the model is damaged: a tensor has no name");
    return model_.values[id];
  }

  void map_weights(const TensorProto& tensor) {
    if (const auto& external = tensor.external())
      weights_.map(tensor.name(), external->location, external->offset, tensor.external_length());
  }

  void read_constant(const TensorProto& tensor, ValueId id) {
    Value& value = value_at(id);
    value.constant = true;
    value.spec.type = tensor.type();
    value.spec.shape = tensor.shape();
    value.contents = small_contents(tensor);
    map_weights(tensor);
  }

  // The constant has the shape of its dense form.
  void read_sparse_constant(std::string_view message, ValueId id) {
    const TensorProto elements(find_field(message, SparseTensorField::kValues).bytes);
    map_weights(elements);
    map_weights(TensorProto(find_field(message, SparseTensorField::kIndices).bytes));
    Shape shape;
    for_each_field(message, [&](const Field& field) {
      if (field.number == SparseTensorField::kDims) field.append_integers(shape);
    });
    in_context(elements.name(), [&] { element_count(shape); });
    Value& value = value_at(id);
    value.constant = true;
    value.spec.type = elements.type();
    value.spec.shape = std::move(shape);
    value.contents.reset();
  }

  void read_attribute(std::string_view message, Operator& op) {
    const bool is_constant = op.type == "Constant" && !op.outputs.empty();
    Attribute attribute;
    for_each_field(message, [&](const Field& field) {
      switch (field.number) {
        case AttributeField::kName:
          attribute.name = field.bytes;
          break;
        case AttributeField::kText:
          attribute.text = field.bytes;
          break;
        case AttributeField::kInteger:
        case AttributeField::kIntegers:
          field.append_integers(attribute.integers);
          break;
        case AttributeField::kReal:
        case AttributeField::kReals:
          for (std::int64_t i = 0; (i + 1) * sizeof(float) <= field.bytes.size(); ++i) {
            attribute.reals.push_back(
                load_element<float>(std::as_bytes(std::span(field.bytes)), i));
          }
          break;
        case AttributeField::kGraph:
          op.bodies.push_back(read_graph(field.bytes));
          break;
        case AttributeField::kTensor:
          if (const TensorProto tensor(field.bytes); is_constant) {
            read_constant(tensor, op.outputs.front());
          } else {
            map_weights(tensor);
            attribute.text = name_of(tensor.type());
            attribute.reals = small_contents(tensor).value_or(std::vector<double>());
          }
          break;
        case AttributeField::kSparseTensor:
          if (is_constant) read_sparse_constant(field.bytes, op.outputs.front());
          break;
        default:
          break;
      }
    });
    if (is_constant) read_plain_constant(attribute, value_at(op.outputs.front()));
    allowance_.count_bytes(sizeof attribute + attribute.name.size() + attribute.text.size() +
                           (sizeof(double) * (attribute.integers.size() + attribute.reals.size())));
    op.attributes.push_back(std::move(attribute));
  }

  Operator read_node(std::string_view message) {
    Operator op;
    std::string_view domain;
    std::vector<std::string_view> attributes;
    for_each_field(message, [&](const Field& field) {
      if (field.number == NodeField::kInput) op.inputs.push_back(look_up(field.bytes));
      if (field.number == NodeField::kOutput) op.outputs.push_back(define(field.bytes));
      if (field.number == NodeField::kName) op.name = field.bytes;
      if (field.number == NodeField::kType) op.type = field.bytes;
      if (field.number == NodeField::kAttribute) attributes.push_back(field.bytes);
      if (field.number == NodeField::kDomain) domain = field.bytes;
    });
    op.custom = !is_standard(domain);
    if (op.custom) op.type = fmt::format("{}:{}", domain, op.type);
    for (const std::string_view attribute : attributes) read_attribute(attribute, op);
    allowance_.count_operator(op);
    return op;
  }

  ValueId read_value_info(std::string_view message, bool defines) {
    const std::string_view name = find_field(message, ValueInfoField::kName).bytes;
    const ValueId id = defines ? define(name) : look_up(name);
    if (Value& value = value_at(id); !value.constant && holder_of(message) == Holder::kTensor) {
      read_tensor_type(message, value.spec);
      allowance_.count_copy(value.spec);
    }
    return id;
  }

  bool in_main_graph() const { return scopes_.size() == 1; }

  void read_input(std::string_view message, Subgraph& graph) {
    const ValueId id = read_value_info(message, true);
    Value& value = model_.values[id];
    const bool optional = value.constant ? has_defaults_ : holder_of(message) == Holder::kOptional;
    if (optional && in_main_graph()) {
      TensorSpec spec{.name = value.spec.name, .has_default = value.constant};
      read_port_type(message, spec);
      allowance_.count_copy(optional_inputs_.emplace_back(std::move(spec)));
      graph.optional_inputs.push_back(id);
    } else if (!value.constant) {
      read_holder(message, value.spec);
      graph.inputs.push_back(id);
    }
  }

  void read_output(std::string_view message, Subgraph& graph) {
    Value& value = model_.values[graph.outputs.emplace_back(read_value_info(message, false))];
    if (value.constant) return;
    TensorSpec& spec = value.spec;
    read_holder(message, spec);
    // An optional may come out empty, whatever shape is declared.
    if (holder_of(message) != Holder::kOptional) return;
    spec.shape.reset();
    spec.dimension_names.clear();
  }

  // Only the model's own ports are described as what they hold.
  void read_holder(std::string_view message, TensorSpec& spec) {
    if (!in_main_graph() || holder_of(message) == Holder::kTensor) return;
    read_port_type(message, spec);
    allowance_.count_copy(spec);
  }

  std::size_t read_graph(std::string_view message) {
    limits::kNesting.require(scopes_.size() + 1);
    allowance_.count_bytes(sizeof(Subgraph));
    const std::size_t index = model_.subgraphs.size();
    model_.subgraphs.emplace_back();
    scopes_.emplace_back();

    // Fields are stored by number, which is not the order in which they define names.
    const auto each = [&](std::uint32_t number, const auto& read) {
      for_each_field(message, [&](const Field& field) {
        if (field.number == number) read(field.bytes);
      });
    };
    Subgraph graph;
    graph.name = find_field(message, GraphField::kName).bytes;
    each(GraphField::kInitializer, [&](std::string_view bytes) {
      const TensorProto tensor(bytes);
      read_constant(tensor, define(tensor.name()));
    });
    each(GraphField::kSparseInitializer, [&](std::string_view bytes) {
      read_sparse_constant(bytes, define(name_of_sparse(bytes)));
    });
    each(GraphField::kInput, [&](std::string_view bytes) { read_input(bytes, graph); });
    each(GraphField::kNode,
         [&](std::string_view bytes) { graph.operators.push_back(read_node(bytes)); });
    each(GraphField::kValueInfo, [&](std::string_view bytes) { read_value_info(bytes, false); });
    each(GraphField::kOutput, [&](std::string_view bytes) { read_output(bytes, graph); });

    scopes_.pop_back();
    model_.subgraphs[index] = std::move(graph);
    return index;
  }

  Model model_;
  GraphAllowance allowance_;
  bool has_defaults_ = false;
  std::vector<TensorSpec> optional_inputs_;
  std::vector<Scope> scopes_;  // The innermost graph last.
  WeightMapper weights_{model_};
};

}  // namespace

Model read(const MappedFile& file) { return read_message(file, as_text(file.bytes())); }

Model read_message(const MappedFile& file, std::string_view message) {
  return Reader(file).read(message);
}

}  // namespace nnlap::onnx
