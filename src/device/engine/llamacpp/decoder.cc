#include "device/engine/llamacpp/decoder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/base/handle.h"
#include "core/base/text.h"
#include "device/engine/llamacpp/instructions.h"
#include "device/engine/llamacpp/log.h"

namespace nnlap::llamacpp {
namespace {

// What follows each `mark` in the log, up to one of `ends`.
std::vector<std::string_view> logged_after(std::string_view log, std::string_view mark,
                                           const char* ends) {
  std::vector<std::string_view> values;
  for (std::size_t at = log.find(mark); at != std::string_view::npos; at = log.find(mark, at + 1)) {
    const std::string_view rest = log.substr(at + mark.size());
    values.push_back(trim(rest.substr(0, rest.find_first_of(ends))));
  }
  return values;
}

// The keys and values, and any recurrent state. The log has them to a hundredth of a MiB.
std::optional<std::int64_t> cache_bytes_in(std::string_view log) {
  constexpr double kMebibyte = 1 << 20;
  double mebibytes = 0;
  for (const std::string_view mark : {" KV buffer size =", " RS buffer size ="}) {
    for (const std::string_view size : logged_after(log, mark, "M\n"))
      mebibytes += parse_real(size).value_or(0);
  }
  if (mebibytes <= 0) return std::nullopt;
  return std::llround(mebibytes * kMebibyte);
}

// llama.cpp settles `auto` by itself, and overrules the user for some models.
std::string flash_attention_in(std::string_view log, FlashAttention asked) {
  if (asked == FlashAttention::kOff) return "off";
  const auto has = [&](std::string_view words) { return contains(log, words); };
  if (has("Flash Attention enabled") || has("Flash Attention was auto, set to enabled"))
    return "on";
  if (has("Flash Attention not supported") || has("Flash Attention was auto, set to disabled"))
    return "off";
  const auto stated = logged_after(log, ": flash_attn  ", "\n");
  if (!stated.empty() && stated.front().ends_with("disabled")) return "off";
  return !stated.empty() && stated.front().ends_with("enabled") ? "on" : "auto";
}

class LlamaDecoder final : public Decoder {
 public:
  LlamaDecoder(const Api& api, const Options& options, const std::string& file)
      : api_(&api), options_(options) {
    take_log();
    model_ = {api.llama_model_load_from_file(file.c_str(), model_parameters().bytes()),
              api.llama_model_free};
    if (!model_) throw failure_to("load the model");
    if (api.llama_model_has_encoder(model_.get()) || api.llama_model_is_diffusion(model_.get()))
      throw usage_error("this is no decoder: it has an encoder, or generates by diffusion");
    vocabulary_ = api.llama_model_get_vocab(model_.get());
    score_count_ = api.llama_vocab_n_tokens(vocabulary_);

    const std::string log = take_log();
    details_["n_gpu_layers"] = "0";
    for (const std::string_view share : logged_after(log, "load_tensors: offloaded ", " ")) {
      const auto counts = split(share, '/');
      details_["n_gpu_layers"] = counts.front();
      has_layer_on_cpu_ = counts.front() != counts.back();
    }
    details_["mmap"] =
        contains(log, "mmap = true") || contains(log, "load_mode = mmap") ? "1" : "0";
  }

  void prepare(std::int64_t context) override {
    if (context > INT32_MAX) throw usage_error("llama.cpp cannot hold {} tokens", context);
    // llama-bench has left this to the library only since 0.7.
    const FlashAttention flash_attention = options_.flash_attn.value_or(
        api_->layout >= Layout::kV0_7 ? FlashAttention::kAuto : FlashAttention::kOff);
    context_ = {api_->llama_init_from_model(model_.get(),
                                            context_parameters(context, flash_attention).bytes()),
                api_->llama_free};
    if (!context_) throw failure_to(fmt::format("make a context of {} tokens", context));
    require_parameters_taken(context);
    attach_thread_pool();
    batch_size_ = api_->llama_n_batch(context_.get());

    const std::string log = take_log();
    cache_bytes_ = cache_bytes_in(log);
    details_["flash_attn"] = flash_attention_in(log, flash_attention);
    details_["n_batch"] = std::to_string(batch_size_);
    details_["n_ubatch"] = std::to_string(api_->llama_n_ubatch(context_.get()));
    details_["type_k"] = lowercase(options_.type_k->name);
    details_["type_v"] = lowercase(options_.type_v->name);
  }

  void append(std::span<const TokenId> tokens) override {
    while (!tokens.empty()) {
      const std::size_t count = std::min(tokens.size(), batch_size_);
      const LlamaBatch batch{static_cast<std::int32_t>(count), tokens.data()};
      if (const int status = api_->llama_decode(context_.get(), batch); status != 0)
        throw failure_to(fmt::format("read the tokens (status {})", status));
      tokens = tokens.subspan(count);
    }
    scores_ = api_->llama_get_logits_ith(context_.get(), -1);  // It waits for a GPU.
    if (scores_ == nullptr) throw failure_to("score the next token");
  }

  std::span<const float> logits() override { return {scores_, score_count_}; }

  bool rewind(std::int64_t length) override {
    LlamaMemory* const memory = api_->llama_get_memory(context_.get());
    const auto kept = static_cast<std::int32_t>(length);
    if (kept > 0 && api_->llama_memory_seq_rm(memory, 0, kept, -1) && holds_window(memory, kept))
      return true;
    api_->llama_memory_clear(memory, false);
    return kept == 0;
  }

  EffectiveSettings settings() override {
    CpuFeatures features = read_cpu_features(*api_);
    EffectiveSettings settings{.threads = options_.threads, .details = details_};
    if (!has_layer_on_cpu_) features.unused_instructions.clear();
    if (!features.others.empty()) settings.details["built_with"] = join(features.others, " ");
    settings.decoder = {.vocabulary = static_cast<std::int64_t>(score_count_),
                        .context = api_->llama_n_ctx(context_.get()),
                        .cache_bytes = cache_bytes_,
                        .instructions = std::move(features.instructions),
                        .unused_instructions = std::move(features.unused_instructions)};
    return settings;
  }

  // The library would add an end token as well as a start token, for a model that asks for one.
  std::vector<TokenId> tokenize(std::string_view text) override {
    if (text.size() >= INT32_MAX) throw usage_error("the text is too long for llama.cpp");
    std::vector<TokenId> tokens(text.size() + 1);
    fill(tokens, "tokenise the text", [&](TokenId* room, std::int32_t size) {
      return api_->llama_tokenize(vocabulary_, text.data(), static_cast<std::int32_t>(text.size()),
                                  room, size, false, true);
    });
    const TokenId start = api_->llama_vocab_bos(vocabulary_);
    if (api_->llama_vocab_get_add_bos(vocabulary_) && start >= 0)
      tokens.insert(tokens.begin(), start);
    return tokens;
  }

  // Piece by piece, since llama_detokenize would drop the space with which a continuation starts.
  std::string detokenize(std::span<const TokenId> tokens) override {
    std::string text;
    for (const TokenId token : tokens) {
      if (token < 0 || std::cmp_greater_equal(token, score_count_))
        throw usage_error("the vocabulary has no token {}", token);
      std::string piece;
      fill(piece, "spell a token", [&](char* room, std::int32_t size) {
        return api_->llama_token_to_piece(vocabulary_, token, room, size, 0, true);
      });
      text += piece;
    }
    return text;
  }

 private:
  // `write` answers with the size that it wrote, or with the negative of the size that it needs.
  static void fill(auto& buffer, std::string_view action, const auto& write) {
    std::int32_t size = write(buffer.data(), static_cast<std::int32_t>(buffer.size()));
    if (size < 0 && size != INT32_MIN) {
      buffer.resize(-size);
      size = write(buffer.data(), -size);
    }
    if (size < 0) throw failure_to(action);
    buffer.resize(size);
  }

  Parameters model_parameters() const {
    Parameters parameters(api_->library, Parameters::Of::kModel, api_->layout);
    parameters.set("n_gpu_layers", options_.n_gpu_layers);
    // Even with no layer, a GPU in this list would take a prompt's large products.
    static constexpr std::array<GgmlDevice*, 1> kNoDevices{};
    if (options_.n_gpu_layers == 0) parameters.point("devices", &kNoDevices);
    if (options_.mmap)
      parameters.set(parameters.has("load_mode") ? "load_mode" : "use_mmap",
                     *options_.mmap ? 1 : 0);
    return parameters;
  }

  Parameters context_parameters(std::int64_t context, FlashAttention flash_attention) const {
    Parameters parameters(api_->library, Parameters::Of::kContext, api_->layout);
    parameters.set("n_ctx", context);
    parameters.set("n_batch", options_.n_batch);
    parameters.set("n_ubatch", options_.n_ubatch);
    parameters.set("n_threads", options_.threads);
    parameters.set("n_threads_batch", options_.threads);
    parameters.set("flash_attn_type", static_cast<std::int64_t>(flash_attention));
    parameters.set("type_k", options_.type_k->id);
    parameters.set("type_v", options_.type_v->id);
    parameters.set("swa_full", 0);
    return parameters;
  }

  // Fields with equal defaults could have changed places unseen.
  void require_parameters_taken(std::int64_t context) const {
    if (api_->llama_n_ctx(context_.get()) >= context &&
        api_->llama_n_threads(context_.get()) == options_.threads &&
        api_->llama_n_threads_batch(context_.get()) == options_.threads)
      return;
    throw engine_error("{} did not take its context and threads as they were given",
                       api_->library.path())
        .with_hint("it may lay its parameters out in another way; name a build with lib=PATH");
  }

  // Without a pool, a build that lacks OpenMP starts its threads anew for each token.
  void attach_thread_pool() {
    alignas(void*) std::array<std::byte, 4096> pool_parameters{};  // Only ggml looks inside.
    api_->ggml_threadpool_params_init(pool_parameters.data(), options_.threads);
    const auto make = api_->of_cpu_backend<GgmlThreadPool*(void*)>("ggml_threadpool_new");
    const auto release = api_->of_cpu_backend<void(GgmlThreadPool*)>("ggml_threadpool_free");
    thread_pool_ = {make(pool_parameters.data()), release};
    if (!thread_pool_) throw failure_to("start its threads");
    api_->llama_attach_threadpool(context_.get(), thread_pool_.get(), nullptr);
  }

  // With a sliding window, later tokens may have taken the places of those that are needed again.
  bool holds_window(LlamaMemory* memory, std::int32_t length) const {
    const std::int32_t window = api_->llama_model_n_swa(model_.get());
    const std::int32_t oldest = api_->llama_memory_seq_pos_min(memory, 0);
    return oldest >= 0 && (window <= 0 || oldest <= std::max(0, length - window));
  }

  const Api* api_;
  Options options_;
  Handle<LlamaModel> model_;
  Handle<GgmlThreadPool> thread_pool_;
  Handle<LlamaContext> context_;  // It uses both of those, and so goes first.
  const LlamaVocabulary* vocabulary_ = nullptr;
  bool has_layer_on_cpu_ = true;
  std::size_t batch_size_ = 0;
  const float* scores_ = nullptr;
  std::size_t score_count_ = 0;
  std::optional<std::int64_t> cache_bytes_;
  std::map<std::string, std::string> details_;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(const Api& api, const Options& options,
                                      const std::string& file) {
  return std::make_unique<LlamaDecoder>(api, options, file);
}

}  // namespace nnlap::llamacpp
