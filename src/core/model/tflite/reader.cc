#include "core/model/tflite/reader.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/model/allowance.h"
#include "core/model/flat_table.h"
#include "core/model/tflite/attributes.h"
#include "core/model/tflite/external_buffers.h"
#include "core/model/tflite/schema.h"
#include "core/model/weights.h"
#include "core/tensor/elements.h"

namespace nnlap::tflite {
namespace {

std::size_t checked_index(std::int64_t index, std::size_t count, std::string_view what) {
  if (index < 0 || static_cast<std::size_t>(index) >= count) {
    throw usage_error("the model is damaged: it refers to {} {}, but has {}", what, index, count);
  }
  return static_cast<std::size_t>(index);
}

std::optional<Quantization> read_quantization(const FlatTable& tensor) {
  const auto table = tensor.table(TensorSlot::kQuantization);
  if (!table) return std::nullopt;
  const auto scales = table->vector_bytes<float>(QuantizationSlot::kScale);
  const auto zero_points = table->vector_bytes<std::int64_t>(QuantizationSlot::kZeroPoint);
  if (scales.empty()) return std::nullopt;
  return Quantization{load_element<float>(scales, 0),
                      zero_points.empty() ? 0 : load_element<std::int64_t>(zero_points, 0),
                      static_cast<std::int64_t>(scales.size() / sizeof(float))};
}

std::optional<std::vector<double>> small_contents(const TensorSpec& spec,
                                                  std::span<const std::byte> bytes) {
  const std::size_t width = size_of(spec.type);
  if (width == 0 || spec.quantization || bytes.size() > width * kMostKeptElements)
    return std::nullopt;
  std::vector<double> numbers(bytes.size() / width);
  // In doubles, which no damaged shape overflows.
  const double count =
      std::accumulate(spec.shape->begin(), spec.shape->end(), 1.0, std::multiplies());
  if (count != static_cast<double>(numbers.size())) return std::nullopt;
  visit_element_type(spec.type, [&]<typename T>(T) {
    for (std::int64_t i = 0; i < std::ssize(numbers); ++i)
      numbers[i] = static_cast<double>(load_element<T>(bytes, i));
  });
  return numbers;
}

// A subgraph's tensors, as a range of the model's values.
struct ValueRange {
  ValueId first = 0;
  std::size_t count = 0;

  ValueId at(std::int64_t index) const { return first + checked_index(index, count, "tensor"); }

  std::vector<ValueId> resolve(const std::vector<std::int64_t>& indices, bool optional) const {
    std::vector<ValueId> ids;
    ids.reserve(indices.size());
    for (const std::int64_t index : indices) {
      ids.push_back(optional && index == -1 ? kNoValue : at(index));
    }
    return ids;
  }
};

class Reader {
 public:
  Reader(const MappedFile& file, ModelFormat format)
      : buffer_(file.bytes()), externals_(buffer_.root(), format) {
    model_.format = format;
    model_.file = file;
  }

  Model read() && {
    const FlatTable root = buffer_.root();
    model_.producer = root.string(ModelSlot::kDescription);
    for (const FlatTable& code : root.tables(ModelSlot::kOperatorCodes)) read_operator_code(code);
    for (const FlatTable& buffer : root.tables(ModelSlot::kBuffers)) read_buffer(buffer);

    const std::vector<FlatTable> subgraphs = root.tables(ModelSlot::kSubgraphs);
    if (subgraphs.empty()) throw usage_error("the model has no graph");
    model_.subgraphs.resize(subgraphs.size());
    for (std::size_t i = 0; i < subgraphs.size(); ++i) {
      model_.subgraphs[i] = read_subgraph(subgraphs[i]);
    }

    for (const FlatTable& table : root.tables(ModelSlot::kSignatures)) read_signature(table);
    if (model_.signatures.empty()) model_.signatures.push_back(signature_of(model_, 0, allowance_));
    return std::move(model_);
  }

 private:
  struct Buffer {
    bool filled = false;
    bool used = false;
    std::span<const std::byte> inside;  // Its bytes, if the FlatBuffer holds them.
  };

  void read_operator_code(const FlatTable& table) {
    const int code = operator_code(table);
    Operator& prototype = prototypes_.emplace_back();
    if (code == kCustomOperatorCode) {
      prototype.type = table.string(OperatorCodeSlot::kCustomName);
      allowance_.count_bytes(prototype.type.size());
      prototype.custom = true;
    } else if (const auto name = builtin_operator_name(code)) {
      prototype.type = *name;
    } else {
      prototype.type = fmt::format("BUILTIN_{}", code);
      prototype.custom = true;
    }
  }

  void read_buffer(const FlatTable& table) {
    const auto offset = table.scalar<std::uint64_t>(BufferSlot::kOffset);
    const auto size = table.scalar<std::uint64_t>(BufferSlot::kSize);
    const std::size_t file_size = model_.file.bytes().size();
    const bool behind_flatbuffer = offset > 1;
    if (behind_flatbuffer && (offset > file_size || size > file_size - offset)) {
      throw usage_error("the model is truncated: the file ends before its weights do")
          .with_hint("download or copy it again");
    }
    const auto inside = table.vector_bytes<std::uint8_t>(BufferSlot::kData);
    buffers_.push_back({.filled = !inside.empty() || behind_flatbuffer, .inside = inside});
  }

  void read_external(const FlatTable& tensor, const ExternalBuffer& external, Value& value) {
    const TensorSpec& spec = value.spec;
    weights_.map(spec.name, external.location, external.offset, external.length);
    if (!tensor.table(TensorSlot::kSparsity) &&
        external.length < stored_size(spec.type, tensor.integers(TensorSlot::kShape)))
      throw usage_error("tensor '{}' is damaged: its external buffer does not fill its shape",
                        spec.name);
    value.constant = true;
    value.shares_bytes = !used_externals_.insert(external.id).second;
  }

  Value read_tensor(const FlatTable& table) {
    Value value;
    value.spec.name = table.string(TensorSlot::kName);
    value.spec.type = element_type_of(table.scalar<std::int8_t>(TensorSlot::kType));
    if (!is_float(value.spec.type)) value.spec.quantization = read_quantization(table);
    value.variable = table.scalar<std::uint8_t>(TensorSlot::kIsVariable) != 0;

    std::span<const std::byte> bytes;
    // Buffer 0 stands for "none", even in a file without buffers.
    if (const auto index = table.scalar<std::uint32_t>(TensorSlot::kBuffer); index != 0) {
      Buffer& buffer = buffers_[checked_index(index, buffers_.size(), "buffer")];
      value.constant = buffer.filled && !value.variable;
      value.shares_bytes = std::exchange(buffer.used, true);
      bytes = buffer.inside;
    }

    if (const auto external = externals_.of(table)) read_external(table, *external, value);

    Shape shape = table.integers(TensorSlot::kShapeSignature);
    if (shape.empty()) shape = table.integers(TensorSlot::kShape);
    if (!shape.empty() || value.constant || table.scalar<std::uint8_t>(TensorSlot::kHasRank) != 0) {
      value.spec.shape = std::move(shape);
    }
    if (value.constant) value.contents = small_contents(value.spec, bytes);
    allowance_.count_tensor();
    allowance_.count_copy(value.spec);
    return value;
  }

  void read_options(const FlatTable& table, Operator& op) const {
    // A table whose fields all have their default values may be left out.
    const auto option = [&](int options_slot, int slot) {
      const auto options = table.table(options_slot);
      return options ? options->scalar<std::int32_t>(slot) : 0;
    };
    const auto add_body = [&](int options_slot, int slot) {
      op.bodies.push_back(
          checked_index(option(options_slot, slot), model_.subgraphs.size(), "subgraph"));
    };
    if (op.custom) return;
    op.attributes = read_attributes(op.type, table);
    if (op.type == "IF" || op.type == "WHILE") {
      add_body(OperatorSlot::kOptions, 0);
      add_body(OperatorSlot::kOptions, 1);
    } else if (op.type == "CALL_ONCE") {
      add_body(OperatorSlot::kOptions, 0);
    } else if (op.type == "STABLEHLO_COMPOSITE") {
      add_body(OperatorSlot::kMoreOptions, 1);
    }
  }

  Subgraph read_subgraph(const FlatTable& table) {
    const std::vector<FlatTable> tensors = table.tables(SubgraphSlot::kTensors);
    const ValueRange range = ranges_.emplace_back(ValueRange{model_.values.size(), tensors.size()});
    for (const FlatTable& tensor : tensors) model_.values.push_back(read_tensor(tensor));

    Subgraph subgraph;
    subgraph.name = table.string(SubgraphSlot::kName);
    subgraph.inputs = range.resolve(table.integers(SubgraphSlot::kInputs), false);
    subgraph.outputs = range.resolve(table.integers(SubgraphSlot::kOutputs), false);
    allowance_.count_bytes(sizeof subgraph + subgraph.name.size() +
                           (sizeof(ValueId) * (subgraph.inputs.size() + subgraph.outputs.size())));
    for (const ValueId input : subgraph.inputs) {
      // Older converters do not mark ranks, and LiteRT takes such an input for a scalar.
      if (auto& shape = model_.values[input].spec.shape; !shape) shape.emplace();
    }
    for (const FlatTable& entry : table.tables(SubgraphSlot::kOperators)) {
      const auto code = entry.scalar<std::uint32_t>(OperatorSlot::kCodeIndex);
      Operator op = prototypes_[checked_index(code, prototypes_.size(), "operator code")];
      op.inputs = range.resolve(entry.integers(OperatorSlot::kInputs), true);
      op.outputs = range.resolve(entry.integers(OperatorSlot::kOutputs), true);
      // Operators have no names of their own; tools show their first output's.
      if (!op.outputs.empty() && op.outputs.front() != kNoValue) {
        op.name = model_.values[op.outputs.front()].spec.name;
      }
      read_options(entry, op);
      allowance_.count_operator(op);
      subgraph.operators.push_back(std::move(op));
    }
    return subgraph;
  }

  void read_signature(const FlatTable& table) {
    const std::size_t index = checked_index(table.scalar<std::uint32_t>(SignatureSlot::kSubgraph),
                                            model_.subgraphs.size(), "subgraph");
    const auto rename = [&](int slot, std::span<const ValueId> ids, std::span<TensorSpec> specs) {
      for (const FlatTable& alias : table.tables(slot)) {
        const ValueId id = ranges_[index].at(alias.scalar<std::uint32_t>(TensorMapSlot::kTensor));
        const std::string_view name = alias.string(TensorMapSlot::kName);
        allowance_.count_bytes(name.size());
        const auto found = std::ranges::find(ids, id);
        if (found == ids.end()) continue;
        TensorSpec& port = specs[found - ids.begin()];
        port.alias = std::exchange(port.name, name);
      }
    };
    Signature signature = signature_of(model_, index, allowance_);
    signature.name = table.string(SignatureSlot::kKey);
    allowance_.count_bytes(signature.name.size());
    rename(SignatureSlot::kInputs, model_.subgraphs[index].inputs, signature.inputs);
    rename(SignatureSlot::kOutputs, model_.subgraphs[index].outputs, signature.outputs);
    model_.signatures.push_back(std::move(signature));
  }

  FlatBuffer buffer_;
  ExternalBuffers externals_;
  GraphAllowance allowance_;
  Model model_;
  WeightMapper weights_{model_};
  std::set<std::uint32_t> used_externals_;
  std::vector<Operator> prototypes_;  // By operator code.
  std::vector<Buffer> buffers_;
  std::vector<ValueRange> ranges_;  // By subgraph.
};

bool only_batch_is_free(const std::optional<Shape>& shape) {
  return shape && !is_fixed(*shape) && is_fixed(std::span(*shape).subspan(1));
}

}  // namespace

Model read(const MappedFile& file, ModelFormat format) { return Reader(file, format).read(); }

void settle_batch(const Signature& signature, std::span<const Shape> input_shapes,
                  std::span<TensorSpec> specs) {
  bool has_batch = false;
  for (std::size_t i = 0; i < input_shapes.size(); ++i) {
    if (signature.inputs[i].has_fixed_shape()) continue;
    if (!only_batch_is_free(signature.inputs[i].shape) || input_shapes[i].front() != 1) return;
    has_batch = true;
  }
  if (!has_batch) return;
  for (TensorSpec& spec : specs) {
    if (spec.shape && only_batch_is_free(spec.shape)) spec.shape->front() = 1;
  }
}

}  // namespace nnlap::tflite
