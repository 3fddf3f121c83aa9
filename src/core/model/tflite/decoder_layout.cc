#include "core/model/tflite/decoder_layout.h"

#include <algorithm>
#include <array>
#include <exception>
#include <iterator>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/tflite/decoder_positions.h"
#include "core/tensor/tensor.h"

namespace nnlap::tflite {
namespace {

// The names that LiteRT-LM goes by, and those of Transformers.
constexpr std::string_view kDecodeName = "decode";
constexpr std::string_view kPrefillPrefix = "prefill";
constexpr std::string_view kLogitsName = "logits";
constexpr auto kTokenNames = std::to_array<std::string_view>({"tokens", "token_ids", "input_ids"});
constexpr auto kPositionNames =
    std::to_array<std::string_view>({"input_pos", "positions", "position_ids"});
constexpr auto kMaskNames = std::to_array<std::string_view>({"mask", "attn_mask"});
constexpr auto kCachePrefixes = std::to_array<std::string_view>({"kv_cache", "k_cache", "v_cache"});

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
  const std::int64_t length = shape.empty() ? 1 : shape.back();
  if (!is_index || element_count(shape) != length)
    throw misshapen(port, "one sequence of i32 or i64");
  return length;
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
      : graph_(&model.subgraphs[signature.subgraph]),
        signature_(&signature),
        inputs_(ports_by_name(signature.inputs)),
        outputs_(ports_by_name(signature.outputs)),
        mask_(take_port(inputs_, kMaskNames)),
        tokens_(take_port(inputs_, kTokenNames)),
        positions_(take_port(inputs_, kPositionNames)) {
    if (positions_) uses_.emplace(model, signature.subgraph, graph_->inputs[*positions_]);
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
      if (is_cache_name(name) || outputs_.contains(name))
        cache.push_back(signature_->inputs[index]);
    }
    return cache;
  }

  DecoderSignature read(std::span<const TensorSpec> cache) const {
    PortsByName left = inputs_;
    DecoderSignature found{.signature = *signature_, .mask = mask_};
    for (const TensorSpec& tensor : cache) {
      found.cache.push_back(port_of(tensor));
      left.erase(tensor.name);
    }
    if (!left.empty()) throw unknown_input(left.begin()->first);
    if (!tokens_) throw usage_error("it has no input '{}'", kTokenNames.front());
    if (!positions_) throw usage_error("it has no input '{}'", kPositionNames.front());
    found.tokens = *tokens_;
    found.positions = *positions_;
    found.length = length_of_sequence(signature_->inputs[*tokens_]);
    const TensorSpec& positions = signature_->inputs[*positions_];
    if (length_of_sequence(positions) != found.length && !starts_at_position(found.length))
      throw misshapen(positions, "a position for each token, or the start of the cache's updates");
    found.overwrites = std::ranges::all_of(
        found.cache, [&](const CachePort& port) { return overwrites(port, found.length); });
    const auto logits = outputs_.find(kLogitsName);
    if (logits != outputs_.end() &&
        width_of_rows(signature_->outputs[logits->second], found.length, false) != 0)
      found.logits = logits->second;
    return found;
  }

  // After `read`.
  const PositionUses& uses() const { return uses_.value(); }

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
    // In whatever order a delegate runs the graph, no other reader may miss what is overwritten.
    port.in_place =
        first_update(port) != nullptr && readers_.at(graph_->inputs[port.input]).size() == 1;
    return port;
  }

  // The operator that makes the output of the input, if nothing reads the input earlier. What it
  // writes then owes nothing to what was there.
  const Operator* first_update(const CachePort& port) const {
    const ValueId before = graph_->inputs[port.input];
    const auto readers = readers_.find(before);
    if (readers == readers_.end()) return nullptr;
    const Operator* const op = readers->second.front();
    const bool updates = op->type == "DYNAMIC_UPDATE_SLICE" && !op->custom &&
                         op->input(0) == before &&
                         op->outputs == std::vector{graph_->outputs[port.output]};
    return updates ? op : nullptr;
  }

  bool overwrites(const CachePort& port, std::int64_t length) const {
    const auto update = uses().updates().find(first_update(port));
    return update != uses().updates().end() && update->second.written == length;
  }

  // A lone position might also be the last token's, or the number of tokens.
  bool starts_at_position(std::int64_t length) const {
    const auto& updates = uses().updates();
    return !updates.empty() && std::ranges::all_of(updates, [&](const auto& update) {
      return update.second.starts_at_position && update.second.written == length;
    });
  }

  const Subgraph* graph_;
  const Signature* signature_;
  PortsByName inputs_;  // Without the three below.
  PortsByName outputs_;
  std::optional<std::size_t> mask_;
  std::optional<std::size_t> tokens_;
  std::optional<std::size_t> positions_;
  std::optional<PositionUses> uses_;
  std::map<ValueId, std::vector<const Operator*>> readers_;
};

// All that `decode` shows of it must agree.
std::int64_t find_cache_length(const DecoderLayout& layout, const PositionUses& uses) {
  std::set<std::int64_t> axes;
  for (const TensorSpec& tensor : layout.cache)
    axes.insert(tensor.shape->begin(), tensor.shape->end());
  std::set<std::int64_t> lengths;
  for (const auto& [op, update] : uses.updates()) {
    if (update.written == 1 && axes.contains(update.slots)) lengths.insert(update.slots);
  }
  std::ranges::set_intersection(uses.ranges(), axes, std::inserter(lengths, lengths.end()));
  for (const std::int64_t width : uses.masks()) {
    // One that is wider by 1 is for the old cache and the new token.
    if (axes.contains(width) || !axes.contains(width - 1)) lengths.insert(width);
  }
  if (const auto mask = layout.decode.mask)
    lengths.insert(element_count(layout.decode.signature.inputs[*mask].shape.value()));

  // In a ring, a prefill could overwrite tokens that still count.
  if (lengths.size() > 1) {
    throw usage_error("its caches and masks are not of one length: it has both {} and {}",
                      *lengths.begin(), *lengths.rbegin());
  }
  if (lengths.empty() || !axes.contains(*lengths.begin())) {
    throw usage_error("nnlap cannot tell which axis of '{}' counts the tokens",
                      layout.cache.front().name)
        .with_hint("export it with a mask as an input, or with DYNAMIC_UPDATE_SLICE for the cache");
  }
  return *lengths.begin();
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
    throw usage_error("it takes no cache, such as '{}'", kCachePrefixes.front());
  if (decode.length != 1) throw misshapen(signature.inputs[decode.tokens], "one token");
  if (!decode.logits)
    throw usage_error("it has no output '{}' with one row of f32 or f16", kLogitsName);
  layout.vocabulary = signature.outputs[*decode.logits].shape->back();
  layout.cache_length = find_cache_length(layout, reader.uses());
  layout.overwrites = decode.overwrites;
  require_fit(decode, layout);
  for (const TensorSpec& tensor : layout.cache) {
    const Shape& shape = tensor.shape.value();
    const auto bytes = static_cast<std::int64_t>(byte_size(tensor.type, shape));
    layout.cache_bytes += bytes;
    kCacheBytes.require(layout.cache_bytes);
    if (std::ranges::count(shape, layout.cache_length) != 0)
      layout.cache_bytes_per_token += bytes / layout.cache_length;
  }
  return layout;
}

std::string signature_context(const Signature& signature) {
  return fmt::format("signature '{}'", signature.name);
}

DecoderSignature read_prefill(const Model& model, const Signature& signature,
                              const DecoderLayout& layout) {
  return in_context(signature_context(signature), [&] {
    DecoderSignature prefill = SignatureReader(model, signature).read(layout.cache);
    require_fit(prefill, layout);
    return prefill;
  });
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
  std::exception_ptr refusal;
  for (const Signature& signature : model.signatures) {
    if (!is_text_prefill(signature)) continue;
    try {
      const DecoderSignature prefill = read_prefill(model, signature, layout);
      prefills.emplace(prefill.length, prefill);
    } catch (const Error& error) {
      if (!refusal) refusal = std::current_exception();
      layout.left_out.emplace_back(error.what());
    }
  }
  // With `decode` alone, the prefill's time would be far from the application's.
  if (refusal && prefills.empty()) std::rethrow_exception(refusal);
  for (auto& [length, prefill] : prefills) {
    layout.overwrites &= prefill.overwrites;
    layout.prefills.push_back(std::move(prefill));
  }
  return layout;
}

}  // namespace nnlap::tflite
