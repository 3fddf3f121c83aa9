#include "core/model/tflite/decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/model/tflite/decoder_layout.h"
#include "core/model/tflite/external_buffers.h"
#include "core/model/tflite/schema.h"

namespace nnlap::tflite {
namespace {

constexpr std::uint8_t kBlockwiseDetails = 2;
constexpr std::uint8_t kMultiAxisDetails = 3;
// A larger one gets no name of its own, so that no file makes a tally of each weight.
constexpr int kLargestBlock = 256;

// The two kinds of details begin alike.
struct BlockSlot {
  enum : std::uint8_t { kScales, kZeroPoints, kBlockSize };
};

// What a Value does not tell of a constant.
struct Storage {
  std::span<const std::byte> data;  // Tensors that share a weight have the same address here.
  std::int64_t scale_bytes = 0;
  int block = 0;  // The weights that share a scale, if they do so in blocks.
};

class StorageReader {
 public:
  explicit StorageReader(const Model& model)
      : model_(&model),
        file_(model.file.bytes()),
        externals_(file_.root(), model.format),
        buffers_(file_.root().tables(ModelSlot::kBuffers)) {}

  // By value. The model's reader has checked the buffers' numbers and bounds.
  std::vector<Storage> read() {
    std::vector<Storage> values;
    for (const FlatTable& graph : file_.root().tables(ModelSlot::kSubgraphs)) {
      const std::vector<FlatTable> tensors = graph.tables(SubgraphSlot::kTensors);
      for (const FlatTable& tensor : tensors) {
        const bool is_constant = model_->values[values.size()].constant;
        values.push_back(is_constant ? storage_of(tensor, tensors) : Storage());
      }
    }
    return values;
  }

 private:
  std::span<const std::byte> data_of(const FlatTable& tensor) const {
    if (const auto external = externals_.of(tensor)) return external->bytes_in(*model_);
    const auto index = tensor.scalar<std::uint32_t>(TensorSlot::kBuffer);
    if (index == 0) return {};
    const FlatTable& buffer = buffers_[index];
    const auto offset = buffer.scalar<std::uint64_t>(BufferSlot::kOffset);
    if (offset <= 1) return buffer.vector_bytes<std::uint8_t>(BufferSlot::kData);
    return model_->file.bytes().subspan(offset, buffer.scalar<std::uint64_t>(BufferSlot::kSize));
  }

  Storage storage_of(const FlatTable& tensor, std::span<const FlatTable> neighbours) const {
    Storage storage{data_of(tensor)};
    const auto quantization = tensor.table(TensorSlot::kQuantization);
    if (!quantization) return storage;
    storage.scale_bytes = std::ssize(quantization->vector_bytes<float>(QuantizationSlot::kScale));
    const auto kind = quantization->scalar<std::uint8_t>(QuantizationSlot::kDetailsType);
    const auto details = quantization->table(QuantizationSlot::kDetails);
    if (!details || (kind != kBlockwiseDetails && kind != kMultiAxisDetails)) return storage;
    storage.block = details->scalar<std::int32_t>(BlockSlot::kBlockSize);
    for (const int slot : {BlockSlot::kScales, BlockSlot::kZeroPoints}) {
      const auto index = details->scalar<std::int32_t>(slot);
      if (index >= 0 && index < std::ssize(neighbours))
        storage.scale_bytes += std::ssize(data_of(neighbours[index]));
    }
    return storage;
  }

  const Model* model_;
  FlatBuffer file_;
  ExternalBuffers externals_;
  std::vector<FlatTable> buffers_;
};

// The others are shapes, indices and single numbers.
bool is_weight(const Model& model, ValueId id) {
  if (id == kNoValue) return false;
  const Value& value = model.values[id];
  const TensorSpec& spec = value.spec;
  const std::size_t bits = bits_of(spec.type);
  const bool is_narrow = bits > 0 && bits <= 16 && spec.type != ElementType::kBool;
  return value.constant && (is_float(spec.type) || is_narrow) && spec.has_fixed_shape() &&
         element_count(*spec.shape) > 1;
}

WeightTally tally_of(const TensorSpec& spec, const Storage& storage) {
  const auto bits = static_cast<std::int64_t>(bits_of(spec.type));
  std::string type(name_of(spec.type));
  if (type.starts_with('i')) type = fmt::format("int{}", bits);
  if (type.starts_with('u')) type = fmt::format("uint{}", bits);
  if (storage.block > 0 && storage.block <= kLargestBlock)
    type += fmt::format("_block{}", storage.block);
  return {.type = type,
          .bits = static_cast<double>(bits),
          .tensors = 1,
          .parameters = std::min(element_count(*spec.shape), std::ssize(storage.data) * 8 / bits),
          .bytes = std::ssize(storage.data) + storage.scale_bytes};
}

bool only_looks_up(const Operator& op, std::size_t operand) {
  if (op.type == "EMBEDDING_LOOKUP") return operand == 1;
  return operand == 0 && (op.type == "GATHER" || op.type == "GATHER_ND");
}

// The weights that `decode` uses, and for each whether it reads all of it. One behind a DEQUANTIZE
// stands as it is stored.
std::map<ValueId, bool> find_weights(const Model& model, const DecoderSignature& decode) {
  const std::size_t graph = decode.signature.subgraph;
  // What is worked out of the positions alone, with tables of rotations and masks, has no weights.
  std::set<ValueId> positional{model.subgraphs[graph].inputs[decode.positions]};
  const auto is_positional = [&](ValueId id) { return positional.contains(id); };
  const auto is_known = [&](ValueId id) {
    return id == kNoValue || model.values[id].constant || is_positional(id);
  };
  std::map<ValueId, ValueId> stored_as;
  std::map<ValueId, bool> weights;
  for (const Operator* op : model.operators_under(graph)) {
    std::vector<ValueId> inputs = op->inputs;
    for (ValueId& id : inputs) {
      if (const auto stored = stored_as.find(id); stored != stored_as.end()) id = stored->second;
    }
    if (std::ranges::any_of(inputs, is_positional) && std::ranges::all_of(inputs, is_known)) {
      positional.insert(op->outputs.begin(), op->outputs.end());
    } else if (op->type == "DEQUANTIZE" && !op->outputs.empty()) {
      stored_as[op->outputs.front()] = op->input(0);
    } else {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (is_weight(model, inputs[i])) weights[inputs[i]] |= !only_looks_up(*op, i);
      }
    }
  }
  return weights;
}

}  // namespace

DecoderFacts describe_decoder(const Model& model) {
  const DecoderLayout layout = find_decoder_layout(model);
  DecoderFacts facts{.vocabulary = layout.vocabulary,
                     .context_limit = layout.cache_length,
                     .cache_bytes_per_token = layout.cache_bytes_per_token};
  const std::vector<Storage> storages = StorageReader(model).read();
  // A prefill has no weights but those of `decode`, though it may have its own copies.
  std::set<const std::byte*> counted;
  std::set<const std::byte*> read;
  for (const auto& [id, is_read] : find_weights(model, layout.decode)) {
    const WeightTally weight = tally_of(model.values[id].spec, storages[id]);
    const std::byte* const address = storages[id].data.data();
    if (counted.insert(address).second) facts.add_weights(weight);
    if (is_read && read.insert(address).second) facts.weight_bytes_per_token += weight.bytes;
  }
  return facts;
}

}  // namespace nnlap::tflite
