#include "core/model/ort_file/to_onnx.h"

#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/allowance.h"
#include "core/model/flat_table.h"
#include "core/model/onnx/fields.h"
#include "core/model/onnx/reader.h"
#include "core/model/ort_file/schema.h"
#include "core/model/sorting.h"
#include "core/tensor/elements.h"

namespace nnlap::ort_file {
namespace {

using protozero::pbf_writer;

// Enough for any constant whose contents the reader keeps.
constexpr std::size_t kMostKeptBytes = kMostKeptElements * sizeof(double);

enum class Weights : std::uint8_t { kLeftOut, kIncluded };

FlatTable required(const std::optional<FlatTable>& table, std::string_view what) {
  if (!table) throw usage_error("the model is damaged: it lacks {}", what);
  return *table;
}

// Each method takes one of the file's tables, and returns the same as an ONNX message.
class Converter {
 public:
  Converter(std::span<const std::byte> file, Weights weights)
      : buffer_(file), weights_(weights), unread_weights_(file.size()) {}

  std::string convert() && {
    using onnx::ModelField;
    const FlatTable model = required(buffer_.root().table(SessionSlot::kModel), "a graph");
    std::string message;
    pbf_writer out(message);
    out.add_int64(ModelField::kIrVersion, model.scalar<std::int64_t>(ModelSlot::kIrVersion));
    add_text(out, ModelField::kProducer, model.string(ModelSlot::kProducer));
    add_text(out, ModelField::kProducerVersion, model.string(ModelSlot::kProducerVersion));
    out.add_message(ModelField::kGraph,
                    graph(required(model.table(ModelSlot::kGraph), "a graph"), 1));
    for (const FlatTable& opset : tables(model, ModelSlot::kOpsets)) {
      pbf_writer entry(out, ModelField::kOpset);
      add_text(entry, onnx::OpsetField::kDomain, opset.string(OpsetSlot::kDomain));
      entry.add_int64(onnx::OpsetField::kVersion, opset.scalar<std::int64_t>(OpsetSlot::kVersion));
    }
    return message;
  }

 private:
  // A FlatBuffer can refer to one thing many times, so all that is read of it is counted.
  std::string_view counted(std::string_view text) {
    allowance_.count_bytes(sizeof(std::string_view) + text.size());
    return text;
  }

  std::vector<FlatTable> tables(const FlatTable& owner, int slot) {
    std::vector<FlatTable> found = owner.tables(slot);
    allowance_.count_bytes(found.size() * sizeof(FlatTable));
    return found;
  }

  void add_text(pbf_writer& out, std::uint32_t number, std::string_view text) {
    out.add_bytes(number, counted(text).data(), text.size());
  }

  void add_texts(pbf_writer& out, std::uint32_t number, const FlatTable& owner, int slot) {
    for (const std::string_view text : owner.strings(slot)) add_text(out, number, text);
  }

  void add_integers(pbf_writer& out, std::uint32_t number, const FlatTable& owner, int slot) {
    const auto bytes = owner.vector_bytes<std::int64_t>(slot);
    allowance_.count_bytes(bytes.size());
    for (std::int64_t i = 0; i * sizeof(std::int64_t) < bytes.size(); ++i)
      out.add_int64(number, load_element<std::int64_t>(bytes, i));
  }

  void add_reals(pbf_writer& out, std::uint32_t number, const FlatTable& owner, int slot) {
    const auto bytes = owner.vector_bytes<float>(slot);
    allowance_.count_bytes(bytes.size());
    for (std::int64_t i = 0; i * sizeof(float) < bytes.size(); ++i)
      out.add_float(number, load_element<float>(bytes, i));
  }

  std::string tensor(const FlatTable& table) {
    using onnx::TensorField;
    std::string message;
    pbf_writer out(message);
    add_integers(out, TensorField::kDims, table, TensorSlot::kDims);
    out.add_int32(TensorField::kDataType, table.scalar<std::int32_t>(TensorSlot::kType));
    add_texts(out, TensorField::kStringData, table, TensorSlot::kStrings);
    add_text(out, TensorField::kName, table.string(TensorSlot::kName));

    const std::string_view data = as_text(table.vector_bytes<std::uint8_t>(TensorSlot::kData));
    if (data.size() > unread_weights_)
      throw usage_error("the model is damaged: its tensors are larger than the file");
    unread_weights_ -= data.size();
    if (!data.empty() && (weights_ == Weights::kIncluded || data.size() <= kMostKeptBytes))
      out.add_bytes(TensorField::kRawData, data.data(), data.size());
    return message;
  }

  std::string sparse_tensor(const FlatTable& table) {
    using onnx::SparseTensorField;
    std::string message;
    pbf_writer out(message);
    out.add_message(SparseTensorField::kValues,
                    tensor(required(table.table(SparseTensorSlot::kValues), "a tensor's values")));
    out.add_message(
        SparseTensorField::kIndices,
        tensor(required(table.table(SparseTensorSlot::kIndices), "a tensor's indices")));
    add_integers(out, SparseTensorField::kDims, table, SparseTensorSlot::kDims);
    return message;
  }

  std::string shape(const FlatTable& table) {
    std::string message;
    for (const FlatTable& dimension : tables(table, ShapeSlot::kDimensions)) {
      const auto extent = dimension.table(DimensionSlot::kExtent);
      const int kind = extent ? extent->scalar<std::uint8_t>(ExtentSlot::kKind) : 0;
      std::string entry;
      pbf_writer out(entry);
      if (kind == ExtentKind::kSize)
        out.add_int64(onnx::DimensionField::kSize, extent->scalar<std::int64_t>(ExtentSlot::kSize));
      if (kind == ExtentKind::kName)
        add_text(out, onnx::DimensionField::kName, extent->string(ExtentSlot::kName));
      pbf_writer(message).add_message(onnx::ShapeField::kDimension, entry);
    }
    return message;
  }

  std::string type(const std::optional<FlatTable>& table, std::size_t depth) {
    limits::kNesting.require(depth);
    const auto details = table ? table->table(TypeSlot::kDetails) : std::nullopt;
    if (!details) return {};
    allowance_.count_bytes(sizeof(FlatTable));
    std::string inner;
    pbf_writer out(inner);
    std::uint32_t number = onnx::TypeField::kTensorType;
    switch (table->scalar<std::uint8_t>(TypeSlot::kKind)) {
      case TypeKind::kTensor:
        out.add_int32(onnx::TensorTypeField::kElementType,
                      details->scalar<std::int32_t>(TensorTypeSlot::kElementType));
        if (const auto dimensions = details->table(TensorTypeSlot::kShape))
          out.add_message(onnx::TensorTypeField::kShape, shape(*dimensions));
        break;
      case TypeKind::kSequence:
        number = onnx::TypeField::kSequenceType;
        out.add_message(onnx::HolderTypeField::kElementType,
                        type(details->table(SequenceTypeSlot::kElementType), depth + 1));
        break;
      case TypeKind::kMap:
        number = onnx::TypeField::kMapType;
        out.add_int32(onnx::MapTypeField::kKeyType,
                      details->scalar<std::int32_t>(MapTypeSlot::kKeyType));
        out.add_message(onnx::MapTypeField::kValueType,
                        type(details->table(MapTypeSlot::kValueType), depth + 1));
        break;
      default:
        return {};
    }
    std::string message;
    pbf_writer(message).add_message(number, inner);
    return message;
  }

  std::string attribute(const FlatTable& table, std::size_t depth) {
    using onnx::AttributeField;
    std::string message;
    pbf_writer out(message);
    add_text(out, AttributeField::kName, table.string(AttributeSlot::kName));
    const auto kind = table.scalar<std::int32_t>(AttributeSlot::kType);
    if (kind == onnx::AttributeType::kReal)
      out.add_float(AttributeField::kReal, table.scalar<float>(AttributeSlot::kReal));
    if (kind == onnx::AttributeType::kInteger)
      out.add_int64(AttributeField::kInteger, table.scalar<std::int64_t>(AttributeSlot::kInteger));
    if (kind == onnx::AttributeType::kText)
      add_text(out, AttributeField::kText, table.string(AttributeSlot::kText));
    if (const auto value = table.table(AttributeSlot::kTensor))
      out.add_message(AttributeField::kTensor, tensor(*value));
    if (const auto body = table.table(AttributeSlot::kGraph))
      out.add_message(AttributeField::kGraph, graph(*body, depth + 1));
    add_reals(out, AttributeField::kReals, table, AttributeSlot::kReals);
    add_integers(out, AttributeField::kIntegers, table, AttributeSlot::kIntegers);
    add_texts(out, AttributeField::kTexts, table, AttributeSlot::kTexts);
    for (const FlatTable& value : tables(table, AttributeSlot::kTensors))
      out.add_message(AttributeField::kTensors, tensor(value));
    out.add_int32(AttributeField::kType, kind);
    return message;
  }

  std::string node(const FlatTable& table, std::size_t depth) {
    using onnx::NodeField;
    allowance_.count_operator({});
    std::string message;
    pbf_writer out(message);
    add_texts(out, NodeField::kInput, table, NodeSlot::kInputs);
    add_texts(out, NodeField::kOutput, table, NodeSlot::kOutputs);
    // A node without a name gets the one that ONNX Runtime's profiler gives it.
    const std::string_view op_type = table.string(NodeSlot::kType);
    const std::string_view name = table.string(NodeSlot::kName);
    add_text(out, NodeField::kName,
             name.empty()
                 ? fmt::format("{}_{}", op_type, table.scalar<std::uint32_t>(NodeSlot::kIndex))
                 : std::string(name));
    add_text(out, NodeField::kType, op_type);
    for (const FlatTable& entry : tables(table, NodeSlot::kAttributes))
      out.add_message(NodeField::kAttribute, attribute(entry, depth));
    add_text(out, NodeField::kDomain, table.string(NodeSlot::kDomain));
    return message;
  }

  using Makers = std::unordered_map<std::string_view, std::size_t>;

  Makers makers_among(std::span<const FlatTable> nodes) {
    Makers makers;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      for (const std::string_view name : nodes[i].strings(NodeSlot::kOutputs))
        makers.emplace(counted(name), i);
    }
    makers.erase("");
    return makers;
  }

  // The optimizer puts the nodes that it makes last.
  std::vector<std::size_t> order_of(std::span<const FlatTable> nodes, const Makers& makers) {
    std::vector<std::vector<std::size_t>> needs(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      for (const int slot : {NodeSlot::kInputs, NodeSlot::kImplicitInputs}) {
        for (const std::string_view name : nodes[i].strings(slot)) {
          if (const auto maker = makers.find(counted(name)); maker != makers.end())
            needs[i].push_back(maker->second);
        }
      }
    }
    return sort_by_needs(needs);
  }

  // The graph's inputs and outputs, and what is declared of the other results of its nodes.
  void add_values(pbf_writer& out, const FlatTable& table, Makers inner) {
    using onnx::GraphField;
    const std::vector<FlatTable> values = tables(table, GraphSlot::kValues);
    std::unordered_map<std::string_view, std::optional<FlatTable>> types;
    for (const FlatTable& value : values)
      types[counted(value.string(ValueSlot::kName))] = value.table(ValueSlot::kType);
    const auto add = [&](std::uint32_t number, std::string_view name) {
      pbf_writer info(out, number);
      add_text(info, onnx::ValueInfoField::kName, name);
      if (const std::string declared = type(types[name], 1); !declared.empty())
        info.add_message(onnx::ValueInfoField::kType, declared);
      inner.erase(name);
    };
    for (const std::string_view name : table.strings(GraphSlot::kInputs))
      add(GraphField::kInput, name);
    for (const std::string_view name : table.strings(GraphSlot::kOutputs))
      add(GraphField::kOutput, name);
    for (const FlatTable& value : values) {
      if (const std::string_view name = value.string(ValueSlot::kName); inner.contains(name))
        add(GraphField::kValueInfo, name);
    }
  }

  std::string graph(const FlatTable& table, std::size_t depth) {
    using onnx::GraphField;
    limits::kNesting.require(depth);
    std::string message;
    pbf_writer out(message);
    const std::vector<FlatTable> nodes = tables(table, GraphSlot::kNodes);
    Makers makers = makers_among(nodes);
    for (const std::size_t index : order_of(nodes, makers))
      out.add_message(GraphField::kNode, node(nodes[index], depth));
    add_text(out, GraphField::kName, depth == 1 ? "main" : "body");  // ONNX demands one.
    for (const FlatTable& weights : tables(table, GraphSlot::kInitializers))
      out.add_message(GraphField::kInitializer, tensor(weights));
    add_values(out, table, std::move(makers));
    for (const FlatTable& weights : tables(table, GraphSlot::kSparseInitializers))
      out.add_message(GraphField::kSparseInitializer, sparse_tensor(weights));
    return message;
  }

  FlatBuffer buffer_;
  Weights weights_;
  std::size_t unread_weights_;
  GraphAllowance allowance_;
};

}  // namespace

Model read(const MappedFile& file) {
  Model model = onnx::read_message(file, Converter(file.bytes(), Weights::kLeftOut).convert());
  model.format = ModelFormat::kOrt;
  return model;
}

std::string to_onnx(std::span<const std::byte> file) {
  return Converter(file, Weights::kIncluded).convert();
}

}  // namespace nnlap::ort_file
