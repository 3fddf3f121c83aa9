#include "core/model/gguf/decoder.h"

#include <algorithm>
#include <climits>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/gguf/reader.h"
#include "core/model/gguf/tensor_types.h"

namespace nnlap::gguf {
namespace {

constexpr std::string_view kEmbedding = "token_embd.weight";

std::vector<WeightTally> tally_of(std::span<const StoredTensor> tensors) {
  // Any number could stand for a type, so those that nnlap does not know share one tally.
  WeightTally unknown;
  std::int64_t only_id = -1;
  DecoderFacts facts;
  for (const StoredTensor& tensor : tensors) {
    if (const TensorType* const type = find_tensor_type(tensor.type)) {
      facts.add_weights({std::string(type->name), type->bits, 1, tensor.weights, tensor.bytes});
      continue;
    }
    if (unknown.tensors++ == 0) only_id = tensor.type;
    if (only_id != tensor.type) only_id = -1;
    unknown.parameters += tensor.weights;
    unknown.bytes += tensor.bytes;
  }
  if (unknown.tensors == 0) return facts.weights;
  unknown.type = only_id >= 0 ? fmt::format("unknown type {}", only_id) : "unknown types";
  unknown.bits = std::floor(CHAR_BIT * static_cast<double>(unknown.bytes) /
                            std::max(1.0, static_cast<double>(unknown.parameters)));
  facts.add_weights(unknown);
  return facts.weights;
}

// A file's header, read by the names that llama.cpp gives to keys and tensors.
class Architecture {
 public:
  explicit Architecture(const Header& header)
      : header_(&header), name_(header.metadata.text("general.architecture")) {}

  std::string_view name() const { return name_; }

  std::optional<std::int64_t> positive(std::string_view key) const {
    const auto value = header_->metadata.integer(own(key));
    return value > 0 ? value : std::nullopt;
  }

  const StoredTensor* tensor_starting(std::string_view prefix) const {
    const auto found = std::ranges::find_if(
        header_->tensors, [&](const StoredTensor& each) { return each.name.starts_with(prefix); });
    return found == header_->tensors.end() ? nullptr : &*found;
  }

  // Empty for a decoder.
  std::string_view what_else_it_is() const {
    const std::string_view type = header_->metadata.text("general.type");
    if (type == "adapter") return "a LoRA adapter, which only changes another model";
    if (type == "mmproj" || name_ == "clip")
      return "a projector, which only turns images or sound into another model's input";
    if (header_->tensors.empty()) return "a file with no tensors, such as a vocabulary alone";
    if (name_.empty() || tensor_starting(kEmbedding) == nullptr)
      return "a file with no architecture or no table of tokens";
    if (tensor_starting("enc.") != nullptr) return "a model with an encoder";
    if (positive("pooling_type") || tensor_starting("cls.") != nullptr)
      return "an embedding or ranking model, which scores no next token";
    if (header_->metadata.integer(own("attention.causal")) == 0)
      return "a model whose tokens attend to later ones, as in an encoder or a diffusion model";
    return {};
  }

  std::int64_t weight_bytes_per_token() const {
    const bool is_tied = tensor_starting("output.weight") == nullptr;
    const std::int64_t experts = positive("expert_count").value_or(1);
    const std::int64_t active = std::min(positive("expert_used_count").value_or(experts), experts);
    // The last blocks may only draft further tokens, which llama.cpp does not do unasked.
    const std::int64_t blocks =
        positive("block_count").value_or(INT64_MAX) - positive("nextn_predict_layers").value_or(0);
    std::int64_t bytes = 0;
    for (const StoredTensor& tensor : header_->tensors) {
      if (is_idle(tensor.name, blocks) || (tensor.name == kEmbedding && !is_tied)) continue;
      const bool is_by_expert =
          contains(tensor.name, "_exps.") && std::ranges::count(tensor.sizes, experts) != 0;
      bytes += is_by_expert ? tensor.bytes / experts * active : tensor.bytes;
    }
    return bytes;
  }

  // Told only where every block keeps a key and a value for each token and head.
  std::optional<std::int64_t> cache_bytes_per_token() const {
    for (const std::string_view key :
         {"attention.sliding_window", "attention.kv_lora_rank", "attention.shared_kv_layers",
          "nextn_predict_layers", "ssm.", "wkv.", "kda.", "shortconv."}) {
      if (header_->metadata.has_key_starting(own(key))) return std::nullopt;
    }
    const auto width = positive("embedding_length");
    const auto heads = positive("attention.head_count");
    const std::int64_t usual = width && heads ? *width / *heads : 0;
    const auto key = static_cast<double>(positive("attention.key_length").value_or(usual));
    const auto value = static_cast<double>(positive("attention.value_length").value_or(usual));
    const double cache_heads = over_all_blocks("attention.head_count_kv")
                                   .value_or(over_all_blocks("attention.head_count").value_or(0));
    constexpr double kF16Bytes = 2;
    constexpr double kIncredible = 1e12;
    const double bytes = cache_heads * (key + value) * kF16Bytes;
    if (key == 0 || value == 0 || bytes <= 0 || bytes > kIncredible) return std::nullopt;
    return static_cast<std::int64_t>(bytes);
  }

 private:
  std::string own(std::string_view key) const { return fmt::format("{}.{}", name_, key); }

  // A key has one value for all blocks, or an array with one for each.
  std::optional<double> over_all_blocks(std::string_view key) const {
    const auto each = positive(key);
    if (!each) return header_->metadata.sum(own(key));
    return static_cast<double>(*each) * static_cast<double>(positive("block_count").value_or(0));
  }

  // A table in which a row is only looked up, a part for images or sound, or a later block.
  static bool is_idle(std::string_view name, std::int64_t blocks) {
    for (const std::string_view prefix :
         {"position_embd.", "per_layer_token_embd.", "v.", "a.", "mm."}) {
      if (name.starts_with(prefix)) return true;
    }
    constexpr std::string_view kBlock = "blk.";
    if (!name.starts_with(kBlock)) return false;
    name.remove_prefix(kBlock.size());
    return parse_integer(name.substr(0, name.find('.'))) >= blocks;
  }

  const Header* header_;
  std::string_view name_;
};

}  // namespace

DecoderFacts describe_decoder(const Model& model) {
  const Header header = header_of(model);
  const Architecture architecture(header);
  if (const std::string_view other = architecture.what_else_it_is(); !other.empty())
    throw usage_error("this is no decoder, but {}", other);

  const std::string_view tokenizer = header.metadata.text("tokenizer.ggml.model");
  const auto names = header.metadata.length("tokenizer.ggml.tokens");
  const bool has_tokenizer =
      names > 0 && !tokenizer.empty() && tokenizer != "none" && tokenizer != "no_vocab";
  return {.architecture = std::string(architecture.name()),
          .vocabulary = has_tokenizer ? names : architecture.tensor_starting(kEmbedding)->sizes[1],
          .context_limit = architecture.positive("context_length"),
          .has_tokenizer = has_tokenizer,
          .weights = tally_of(header.tensors),
          .weight_bytes_per_token = architecture.weight_bytes_per_token(),
          .cache_bytes_per_token = architecture.cache_bytes_per_token()};
}

std::vector<WeightTally> tally_weights(const Model& model) {
  return tally_of(header_of(model).tensors);
}

}  // namespace nnlap::gguf
