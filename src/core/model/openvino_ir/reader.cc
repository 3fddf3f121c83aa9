#include "core/model/openvino_ir/reader.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/allowance.h"
#include "core/model/openvino_ir/counterparts.h"
#include "core/model/openvino_ir/ports.h"
#include "core/model/openvino_ir/xml.h"
#include "core/model/sorting.h"
#include "core/model/weights.h"

namespace nnlap::openvino_ir {
namespace {

constexpr limits::Limit kXmlBytes{100'000'000, "bytes of XML"};
constexpr std::int64_t kOldestVersion = 10;

// Each kind of body, and the element that ties its parameters to the layer's operands.
constexpr auto kBodies = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"body", "port_map"}, {"then_body", "then_port_map"}, {"else_body", "else_port_map"}});

using Id = std::int64_t;           // Of a layer in its graph, or of a port in its layer.
using PortId = std::pair<Id, Id>;  // A layer, and one of its ports.
using ValuesById = std::map<Id, ValueId>;

// How a body is joined to the layer that calls it.
struct Ties {
  ValuesById parameters;  // The caller's operand, by Parameter layer.
  // The Result layer, by the caller's port. A loop's condition has -1, so it is first, as in ONNX.
  std::map<Id, Id> results;
};

std::int64_t number_in(XmlElement element, std::string_view attribute) {
  const std::string_view text = trim(element.attribute(attribute));
  if (const auto number = parse_integer(text)) return *number;
  throw usage_error("the model is damaged: {} is '{}', not a number", attribute, text);
}

// How the layers of one graph are joined.
class Edges {
 public:
  explicit Edges(XmlElement graph) {
    for (const XmlElement edge : graph.child("edges").children("edge")) {
      sources_[{number_in(edge, "to-layer"), number_in(edge, "to-port")}] = {
          number_in(edge, "from-layer"), number_in(edge, "from-port")};
    }
  }

  std::vector<std::size_t> order_of(std::span<const XmlElement> layers) const {
    std::map<Id, std::size_t> positions;
    for (const XmlElement layer : layers) {
      if (const Id id = number_in(layer, "id"); !positions.emplace(id, positions.size()).second)
        throw usage_error("the model is damaged: two layers have the id {}", id);
    }
    std::vector<std::vector<std::size_t>> needs(layers.size());
    for (const auto& [to, from] : sources_) {
      if (positions.contains(to.first) && positions.contains(from.first))
        needs[positions[to.first]].push_back(positions[from.first]);
    }
    return sort_by_needs(needs);
  }

  void set_output(PortId port, ValueId value) { outputs_[port] = value; }

  // By the ids of its input ports. The layers before it must have been read.
  ValuesById operands_of(XmlElement layer) const {
    ValuesById operands;
    const Id id = number_in(layer, "id");
    for (const XmlElement port : layer.child("input").children("port")) {
      const auto source = sources_.find({id, number_in(port, "id")});
      if (source == sources_.end() || !outputs_.contains(source->second)) {
        throw usage_error("the model is damaged: nothing feeds an input of layer '{}'",
                          layer.attribute("name"));
      }
      operands[source->first.second] = outputs_.at(source->second);
    }
    return operands;
  }

 private:
  std::map<PortId, PortId> sources_;
  std::map<PortId, ValueId> outputs_;
};

Attribute attribute_of(std::string_view name, std::string_view text) {
  Attribute attribute{.name = std::string(name), .text = std::string(text)};
  if (text == "true" || text == "false") attribute.integers = {text == "true" ? 1 : 0};
  for (const std::string_view piece : tokens(text, ", ")) {
    if (const auto integer = parse_integer(piece)) attribute.integers.push_back(*integer);
  }
  return attribute;
}

std::string producer_of(XmlElement net) {
  // Releases since 2024 write the first form, and older ones the others.
  std::string_view version;
  for (const XmlElement info : net.child("rt_info").children("info")) {
    if (info.attribute("name") == "OpenVINO Runtime") version = info.attribute("value");
  }
  if (version.empty()) version = net.child("rt_info").child("Runtime_version").attribute("value");
  if (version.empty()) version = net.child("meta_data").child("MO_version").attribute("value");
  return version.empty() ? "" : fmt::format("OpenVINO {}", version.substr(0, version.find('-')));
}

class IrReader {
 public:
  explicit IrReader(const MappedFile& file)
      : model_{.format = ModelFormat::kOpenvinoIr, .file = file},
        weights_name_(std::filesystem::path(file.path()).filename().replace_extension(".bin")) {}

  Model read() && {
    kXmlBytes.require(model_.file.bytes().size());
    const XmlDocument document(as_text(model_.file.bytes()));
    const XmlElement net = document.top().child("net");
    if (const std::int64_t version = number_in(net, "version"); version < kOldestVersion) {
      throw usage_error("its IR version is {}, and OpenVINO reads only {} and later", version,
                        kOldestVersion)
          .with_hint("convert the original model again, with `ovc`");
    }
    model_.producer = producer_of(net);
    Signature signature = signature_of(model_, read_graph(net, {}, 1), allowance_);
    if (signature.outputs.empty()) throw usage_error("the model has no Result layer");
    for (std::size_t i = 0; i < results_.size(); ++i)
      name_result(results_[i], signature.outputs[i]);
    model_.signatures.push_back(std::move(signature));
    return std::move(model_);
  }

 private:
  ValueId add_value(Value value) {
    allowance_.count_tensor();
    allowance_.count_copy(value.spec);
    model_.values.push_back(std::move(value));
    return model_.values.size() - 1;
  }

  ValueId read_constant(XmlElement layer, XmlElement port) {
    Value value{.spec = declared_spec(layer, port), .constant = true};
    const TensorSpec& spec = value.spec;
    if (!spec.has_fixed_shape())
      throw usage_error("the model is damaged: constant '{}' has no fixed shape", spec.name);
    const auto offset = static_cast<std::uint64_t>(number_in(layer.child("data"), "offset"));
    const auto size = static_cast<std::uint64_t>(number_in(layer.child("data"), "size"));
    const std::uint64_t needed = stored_size(spec.type, *spec.shape);
    if (size < needed)
      throw usage_error("the model is damaged: constant '{}' does not fill its shape", spec.name);
    const auto bytes = weights_.map(spec.name, weights_name_, offset, size);
    value.shares_bytes = size > 0 && !offsets_.insert(offset).second;
    if (keeps_contents(spec.type, *spec.shape))
      value.contents = contents_of(spec.type, bytes.first(needed));
    return add_value(std::move(value));
  }

  void read_bodies(XmlElement layer, const ValuesById& operands, std::size_t depth, Operator& op) {
    for (const auto& [body, port_map] : kBodies) {
      if (!layer.child(body)) continue;
      Ties ties;
      for (const XmlElement tie : layer.child(port_map).children("input")) {
        if (const auto operand = operands.find(number_in(tie, "external_port_id"));
            operand != operands.end())
          ties.parameters[number_in(tie, "internal_layer_id")] = operand->second;
      }
      for (const XmlElement tie : layer.child(port_map).children("output"))
        ties.results[number_in(tie, "external_port_id")] = number_in(tie, "internal_layer_id");
      op.bodies.push_back(read_graph(layer.child(body), ties, depth + 1));
    }
  }

  Operator read_operator(XmlElement layer, Edges& edges, std::size_t depth) {
    Operator op{.type = std::string(layer.attribute("type")),
                .name = std::string(layer.attribute("name")),
                .custom = !layer.attribute("version").starts_with("opset")};
    const ValuesById operands = edges.operands_of(layer);
    for (const auto& [port, value] : operands) op.inputs.push_back(value);
    read_bodies(layer, operands, depth, op);
    // The file lists no dimensions both for a scalar and where the rank is not known.
    const bool knows_ranks = op.bodies.empty() && std::ranges::all_of(op.inputs, [&](ValueId id) {
                               return model_.values[id].spec.has_fixed_shape();
                             });
    for (const XmlElement port : layer.child("output").children("port")) {
      TensorSpec spec = port_spec(layer, port);
      if (spec.shape->empty() && !knows_ranks) spec.shape.reset();
      op.outputs.push_back(add_value({.spec = std::move(spec)}));
      edges.set_output({number_in(layer, "id"), number_in(port, "id")}, op.outputs.back());
    }
    for (const auto& [name, text] : layer.child("data").attributes()) {
      allowance_.count_bytes(sizeof(Attribute) + name.size() +
                             (sizeof(std::int64_t) * text.size()));
      op.attributes.push_back(attribute_of(name, text));
    }
    if (!op.custom) describe_as_onnx(model_, op);
    allowance_.count_operator(op);
    return op;
  }

  // The value that a Parameter or a Const stands for.
  ValueId read_source(XmlElement layer, const Ties& ties, Subgraph& graph) {
    const XmlElement port = layer.child("output").child("port");
    if (layer.attribute("type") == "Const") return read_constant(layer, port);
    const auto outer = ties.parameters.find(number_in(layer, "id"));
    if (outer != ties.parameters.end()) return outer->second;
    return graph.inputs.emplace_back(add_value({.spec = declared_spec(layer, port)}));
  }

  // The model's outputs are in the file's order, and a body's in that of its caller's ports.
  std::vector<ValueId> read_results(std::span<const XmlElement> layers, const Edges& edges,
                                    const Ties& ties, bool is_main) {
    std::vector<ValueId> outputs;
    ValuesById by_layer;
    for (const XmlElement layer : layers) {
      if (layer.attribute("type") != "Result") continue;
      const ValuesById operands = edges.operands_of(layer);
      if (operands.empty()) throw usage_error("the model is damaged: a Result has no input");
      by_layer[number_in(layer, "id")] = operands.begin()->second;
      if (!is_main) continue;
      outputs.push_back(operands.begin()->second);
      results_.push_back(layer);
    }
    for (const auto& [port, layer] : ties.results) {
      if (by_layer.contains(layer)) outputs.push_back(by_layer[layer]);
    }
    return outputs;
  }

  std::size_t read_graph(XmlElement element, const Ties& ties, std::size_t depth) {
    limits::kNesting.require(depth);
    const std::size_t index = model_.subgraphs.size();
    model_.subgraphs.emplace_back();
    Subgraph graph{.name = std::string(element.attribute("name"))};
    const std::vector<XmlElement> layers = element.child("layers").children("layer");
    Edges edges(element);
    for (const std::size_t position : edges.order_of(layers)) {
      const XmlElement layer = layers[position];
      const std::string_view type = layer.attribute("type");
      if (type == "Parameter" || type == "Const") {
        const ValueId value = read_source(layer, ties, graph);
        edges.set_output(
            {number_in(layer, "id"), number_in(layer.child("output").child("port"), "id")}, value);
      } else if (type != "Result") {
        graph.operators.push_back(read_operator(layer, edges, depth));
      }
    }
    graph.outputs = read_results(layers, edges, ties, depth == 1);
    model_.subgraphs[index] = std::move(graph);
    return index;
  }

  Model model_;
  std::string weights_name_;
  WeightMapper weights_{model_};
  GraphAllowance allowance_;
  std::set<std::uint64_t> offsets_;  // Of the constants so far. Equal constants are stored once.
  std::vector<XmlElement> results_;
};

}  // namespace

bool matches(std::span<const std::byte> file) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr auto kPreambles = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"<?", "?>"}, {"<!--", "-->"}, {"<!DOCTYPE", ">"}});
  std::string_view text = as_text(file);
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(kWhitespace), text.size()));
    const auto* const preamble = std::ranges::find_if(
        kPreambles, [&](const auto& marks) { return text.starts_with(marks.first); });
    if (preamble == kPreambles.end()) break;
    const std::size_t end = text.find(preamble->second);
    if (end == std::string_view::npos) return false;
    text.remove_prefix(end + preamble->second.size());
  }
  constexpr std::string_view kRoot = "<net";
  return text.starts_with(kRoot) && text.find_first_of(kWhitespace) == kRoot.size();
}

Model read(const MappedFile& file) { return IrReader(file).read(); }

}  // namespace nnlap::openvino_ir
