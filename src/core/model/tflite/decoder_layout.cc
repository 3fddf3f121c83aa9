#include "core/model/tflite/decoder_layout.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/tensor/tensor.h"

namespace nnlap::tflite {
namespace {

// The names that LiteRT-LM goes by.
constexpr std::string_view kDecodeName = "decode";
constexpr std::string_view kPrefillPrefix = "prefill";
constexpr std::string_view kLogitsName = "logits";
constexpr auto kTokenNames = std::to_array<std::string_view>({"tokens", "token_ids"});
constexpr auto kPositionNames = std::to_array<std::string_view>({"input_pos", "positions"});
constexpr auto kMaskNames = std::to_array<std::string_view>({"mask", "attn_mask"});
constexpr auto kCachePrefixes =
    std::to_array<std::string_view>({"kv_cache_k_", "kv_cache_v_", "k_cache_", "v_cache_"});

constexpr limits::Limit kPrefillSignatures{64, "prefill signatures"};
constexpr limits::Limit kCacheBytes{1'000'000'000'000, "bytes in a cache"};

using PortsByName = std::map<std::string_view, std::size_t>;

PortsByName ports_by_name(std::span<const TensorSpec> ports) {
  PortsByName found;
  for (const TensorSpec& port : ports) {
    if (!port.has_fixed_shape() || size_of(port.type) == 0 || element_count(*port.shape) == 0) {
      throw usage_error("'{}' is {} {}, and nnlap needs whole bytes in a fixed shape", port.name,
                        name_of(port.type), port.shape_text());
    }
    if (!found.emplace(port.name, found.size()).second)
      throw usage_error("it has two tensors named '{}'", port.name);
  }
  return found;
}

// Removes the port from `ports`.
std::optional<std::size_t> take_port(PortsByName& ports, std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    if (const auto entry = ports.extract(name)) return entry.mapped();
  }
  return std::nullopt;
}

bool is_cache_name(std::string_view name) {
  return std::ranges::any_of(kCachePrefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

// Those for adapters and images have inputs of their own, and text needs neither.
bool is_text_prefill(const Signature& signature) {
  const std::string& name = signature.name;
  return name.starts_with(kPrefillPrefix) && !contains(name, "_lora") && !contains(name, "_pixel");
}

Error unknown_input(std::string_view name) {
  const Error error = usage_error("nnlap does not know what to give its input '{}'", name);
  if (contains(name, "embeddings"))
    return error.with_hint("export the model with its embedding inside, so that it takes tokens");
  return error.with_hint("it fills tokens, their positions, a causal mask, and keys and values");
}

Error misshapen(const TensorSpec& port, std::string_view wanted) {
  return usage_error("'{}' is {} {}, and not {}", port.name, name_of(port.type), port.shape_text(),
                     wanted);
}

// The axis that counts the tokens is the last, and the only one.
std::int64_t length_of_sequence(const TensorSpec& port) {
  const Shape& shape = port.shape.value();
  const bool is_index = port.type == ElementType::kI32 || port.type == ElementType::kI64;
  if (!is_index || shape.empty() || element_count(shape) != shape.back())
    throw misshapen(port, "one sequence of i32 or i64");
  return shape.back();
}

// 0 unless the port has `rows` of floats, or of truth values if those `may_be_bool`.
std::int64_t width_of_rows(const TensorSpec& port, std::int64_t rows, bool may_be_bool) {
  const Shape& shape = port.shape.value();
  const bool is_known = port.type == ElementType::kF32 || port.type == ElementType::kF16 ||
                        (may_be_bool && port.type == ElementType::kBool);
  if (!is_known || shape.empty() || element_count(shape) / shape.back() != rows) return 0;
  return shape.back();
}

bool hold_the_same(const TensorSpec& a, const TensorSpec& b) {
  const Quantization first = a.quantization.value_or(Quantization());
  const Quantization second = b.quantization.value_or(Quantization());
  return a.type == b.type && a.shape == b.shape && first.scale == second.scale &&
         first.zero_point == second.zero_point;
}

// Reads one signature.
class SignatureReader {
 public:
  SignatureReader(const Model& model, const Signature& signature)
      : model_(&model),
        graph_(&model.subgraphs[signature.subgraph]),
        signature_(&signature),
        inputs_(ports_by_name(signature.inputs)),
        outputs_(ports_by_name(signature.outputs)) {
    for (const Operator& op : graph_->operators) {
      for (const ValueId input : op.inputs) readers_[input].push_back(&op);
    }
    // LiteRT keeps one buffer for a tensor, whatever ports it stands for.
    std::set<ValueId> ports(graph_->inputs.begin(), graph_->inputs.end());
    for (std::size_t i = 0; i < graph_->outputs.size(); ++i) {
      if (!ports.insert(graph_->outputs[i]).second)
        throw usage_error("its output '{}' is also another port", signature.outputs[i].name);
    }
  }

  std::vector<TensorSpec> cache() const {
    std::vector<TensorSpec> cache;
    for (const auto& [name, index] : inputs_) {
      if (is_cache_name(name)) cache.push_back(signature_->inputs[index]);
    }
    return cache;
  }

  DecoderSignature read(std::span<const TensorSpec> cache) const {
    PortsByName left = inputs_;
    DecoderSignature found{.signature = *signature_, .mask = take_port(left, kMaskNames)};
    const auto tokens = take_port(left, kTokenNames);
    const auto positions = take_port(left, kPositionNames);
    for (const TensorSpec& tensor : cache) {
      found.cache.push_back(port_of(tensor));
      left.erase(tensor.name);
    }
    if (!left.empty()) throw unknown_input(left.begin()->first);
    if (!tokens) throw usage_error("it has no input '{}'", kTokenNames.front());
    if (!positions) throw usage_error("it has no input '{}'", kPositionNames.front());
    found.tokens = *tokens;
    found.positions = *positions;
    found.length = length_of_sequence(signature_->inputs[*tokens]);
    if (length_of_sequence(signature_->inputs[*positions]) != found.length)
      throw misshapen(signature_->inputs[*positions], "a position for each token");
    const auto logits = outputs_.find(kLogitsName);
    if (logits != outputs_.end() &&
        width_of_rows(signature_->outputs[logits->second], found.length, false) != 0)
      found.logits = logits->second;
    return found;
  }

  // The size of the axis along which the signature writes a part of a cache's tensor.
  std::optional<std::int64_t> written_length(const CachePort& port) const {
    const Operator* const update = sole_update(port);
    if (update == nullptr || update->input(1) == kNoValue) return std::nullopt;
    const Shape& whole = signature_->inputs[port.input].shape.value();
    const auto& part = model_->values[update->input(1)].spec.shape;
    if (!part || !is_fixed(*part)) return std::nullopt;
    const auto axis = std::ranges::mismatch(whole, *part).in1;
    return axis == whole.end() ? std::nullopt : std::optional(*axis);
  }

 private:
  CachePort port_of(const TensorSpec& tensor) const {
    const auto input = inputs_.find(tensor.name);
    const auto output = outputs_.find(tensor.name);
    if (input == inputs_.end() || output == outputs_.end())
      throw usage_error("it does not both take and give the cache's '{}'", tensor.name);
    if (!hold_the_same(signature_->inputs[input->second], tensor) ||
        !hold_the_same(signature_->outputs[output->second], tensor))
      throw usage_error("the cache's '{}' changes its shape, type or scale", tensor.name);
    CachePort port{input->second, output->second};
    port.in_place = sole_update(port) != nullptr;
    return port;
  }

  // The operator that makes the output of the input, if nothing else reads the input. In whatever
  // order a delegate then runs the graph, none of it can miss what the update overwrites.
  const Operator* sole_update(const CachePort& port) const {
    const ValueId before = graph_->inputs[port.input];
    const auto readers = readers_.find(before);
    if (readers == readers_.end() || readers->second.size() != 1) return nullptr;
    const Operator* const op = readers->second.front();
    const bool updates = op->type == "DYNAMIC_UPDATE_SLICE" && !op->custom &&
                         op->input(0) == before &&
                         op->outputs == std::vector{graph_->outputs[port.output]};
    return updates ? op : nullptr;
  }

  const Model* model_;
  const Subgraph* graph_;
  const Signature* signature_;
  PortsByName inputs_;
  PortsByName outputs_;
  std::map<ValueId, std::vector<const Operator*>> readers_;
};

std::int64_t find_cache_length(const DecoderLayout& layout, const SignatureReader& reader) {
  const DecoderSignature& decode = layout.decode;
  if (const auto length = reader.written_length(decode.cache.front())) return *length;
  if (decode.mask) return element_count(decode.signature.inputs[*decode.mask].shape.value());
  // litert-torch updates a cache in other ways only if it is by batch, position, head and channel.
  const Shape& shape = layout.cache.front().shape.value();
  if (shape.size() == 4 && shape.front() == 1) return shape[1];
  throw usage_error("nnlap cannot tell which axis of '{}' counts the tokens",
                    layout.cache.front().name);
}

void require_fit(const DecoderSignature& found, const DecoderLayout& layout) {
  if (found.length > layout.cache_length)
    throw usage_error("it reads more tokens than the cache's {}", layout.cache_length);
  if (found.mask) {
    const TensorSpec& mask = found.signature.inputs[*found.mask];
    if (width_of_rows(mask, found.length, true) != layout.cache_length)
      throw misshapen(mask, "a row of the cache's length for each token, in f32, f16 or bool");
  }
  if (found.logits && found.signature.outputs[*found.logits].shape->back() != layout.vocabulary)
    throw usage_error("its vocabulary is not that of '{}'", kDecodeName);
}

DecoderLayout read_decode(const Model& model, const Signature& signature) {
  const SignatureReader reader(model, signature);
  DecoderLayout layout{.cache = reader.cache()};
  const DecoderSignature& decode = layout.decode = reader.read(layout.cache);
  if (layout.cache.empty())
    throw usage_error("it takes no cache, such as '{}0'", kCachePrefixes.front());
  if (decode.length != 1) throw misshapen(signature.inputs[decode.tokens], "one token");
  if (!decode.logits)
    throw usage_error("it has no output '{}' with one row of f32 or f16", kLogitsName);
  layout.vocabulary = signature.outputs[*decode.logits].shape->back();
  layout.cache_length = find_cache_length(layout, reader);
  require_fit(decode, layout);
  for (std::size_t i = 0; i < layout.cache.size(); ++i) {
    const TensorSpec& tensor = layout.cache[i];
    const Shape& shape = tensor.shape.value();
    // A shorter one is a ring, in which padding would overwrite tokens that still count.
    if (std::ranges::count(shape, layout.cache_length) == 0 ||
        reader.written_length(decode.cache[i]).value_or(layout.cache_length) != layout.cache_length)
      throw misshapen(tensor, fmt::format("a cache of all {} tokens", layout.cache_length));
    layout.cache_bytes += static_cast<std::int64_t>(byte_size(tensor.type, shape));
    kCacheBytes.require(layout.cache_bytes);
  }
  return layout;
}

std::string signature_context(const Signature& signature) {
  return fmt::format("signature '{}'", signature.name);
}

}  // namespace

DecoderLayout find_decoder_layout(const Model& model) {
  const auto decode = std::ranges::find(model.signatures, kDecodeName, &Signature::name);
  if (decode == model.signatures.end()) {
    throw usage_error("it is no decoder: it has no signature '{}'", kDecodeName)
        .with_hint("litert-torch exports language models with one; `nnlap run` takes any model");
  }
  DecoderLayout layout =
      in_context(signature_context(*decode), [&] { return read_decode(model, *decode); });

  kPrefillSignatures.require(std::ranges::count_if(model.signatures, is_text_prefill));
  std::map<std::int64_t, DecoderSignature, std::greater<>> prefills;
  for (const Signature& signature : model.signatures) {
    if (!is_text_prefill(signature)) continue;
    in_context(signature_context(signature), [&] {
      const DecoderSignature prefill = SignatureReader(model, signature).read(layout.cache);
      require_fit(prefill, layout);
      prefills.emplace(prefill.length, prefill);
    });
  }
  for (auto& [length, prefill] : prefills) layout.prefills.push_back(std::move(prefill));
  return layout;
}

}  // namespace nnlap::tflite
