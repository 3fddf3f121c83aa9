#include "device/engine/litert/decoder/decoder.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/plan/routine_fallback.h"
#include "device/engine/litert/decoder/bookkeeping.h"
#include "device/engine/litert/decoder/chunks.h"
#include "device/engine/litert/decoder/signature_call.h"
#include "device/engine/litert/options.h"

namespace nnlap::litert {
namespace {

// Adds what LiteRT-LM tells the CPU, where the user has not said otherwise.
Segment with_decoder_options(Segment segment) {
  const auto given = native_options(segment.backend);
  const auto add = [&](const char* key, const char* value) {
    if (!given.contains(key)) segment.backend.settings[key] = value;
  };
  add("runtime_options_string.compress_quantization_zero_points", "true");
  // Without a cache of weights, XNNPACK packs them once for each signature. With one, it aborts on
  // weights that it has narrowed to f16 itself.
  if (segment.backend.variant == "xnnpack" && !asks_for_half_precision(segment.backend) &&
      !given.contains("weight_cache_file_descriptor"))
    add("weight_cache_file_path", ":memory");
  return segment;
}

class LiteRtDecoder final : public Decoder {
 public:
  LiteRtDecoder(const Api& api, Environment* environment, const Segment& segment,
                const nnlap::Model& model)
      : api_(&api),
        environment_(environment),
        segment_(with_decoder_options(segment)),
        layout_(tflite::find_decoder_layout(model)),
        bookkeeping_(count_bookkeeping(model)),
        model_(load_model(api, environment, segment.path)) {}

  void prepare(std::int64_t context) override {
    if (context > layout_.cache_length) {
      throw usage_error("the model's cache is fixed at {}, and a context of {} does not fit",
                        count_of(layout_.cache_length, "token"), context);
    }
    options_ = make_options(*api_, segment_, false, false);
    compiled_ = Handle<CompiledModel>::make(api_->LiteRtDestroyCompiledModel, [&](auto out) {
      check(api_->LiteRtCreateCompiledModel(environment_, model_.get(), options_.get(), out),
            "prepare the model");
    });
    for (const TensorSpec& spec : layout_.cache)
      cache_.push_back({.current = unwritten_buffer(*api_, spec)});
    // Attention multiplies what the mask hides by 0, which would not remove a NaN.
    empty_cache();
    for (const tflite::DecoderSignature& prefill : layout_.prefills) {
      add_call(prefill);
      prefill_lengths_.push_back(prefill.length);
      prefill_scores_ &= prefill.logits.has_value();
    }
    add_call(layout_.decode);
    tokens_.reserve(layout_.cache_length);
  }

  void append(std::span<const TokenId> tokens) override {
    std::int64_t position = std::ssize(tokens_);
    tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
    const std::int64_t end = std::ssize(tokens_);
    if (end > layout_.cache_length) throw engine_error("the tokens do not fit the model's cache");
    if (tokens.size() > 1 && !prefill_lengths_.empty()) {
      const std::int64_t prefill_end = prefill_scores_ ? end : end - 1;
      while (const auto index =
                 choose_prefill(prefill_lengths_, prefill_end - position, layout_.overwrites))
        position = read(calls_[*index], position, prefill_end);
    }
    while (position < end) position = read(calls_.back(), position, end);
  }

  std::span<const float> logits() override { return latest_->logits(latest_row_); }

  bool rewind(std::int64_t length) override {
    if (layout_.overwrites || length == std::ssize(tokens_)) {
      // What stays in the cache is hidden, and is overwritten before it is seen again.
      tokens_.resize(length);
      return true;
    }
    empty_cache();
    return false;
  }

  EffectiveSettings settings() override {
    EffectiveSettings settings = read_settings(*api_, compiled_.get(), segment_.backend);
    explain_fallback(settings);
    std::int64_t spare_bytes = 0;
    for (const CacheTensor& tensor : cache_) spare_bytes += std::ssize(tensor.spare.bytes());
    settings.details["cache"] = spare_bytes == 0 ? "in place" : "rewritten by each step";
    if (!layout_.overwrites && !layout_.prefills.empty())
      settings.details["prefill"] = "without padding, and then a call for each token";
    if (!layout_.left_out.empty()) settings.details["left_out"] = join(layout_.left_out, "; ");
    settings.decoder = {.vocabulary = layout_.vocabulary,
                        .context = layout_.cache_length,
                        .cache_bytes = layout_.cache_bytes + spare_bytes};
    return settings;
  }

 private:
  void explain_fallback(EffectiveSettings& settings) const {
    auto& delegation = settings.delegation;
    if (!delegation) return;
    const int left = delegation->operators - delegation->delegated;
    if (left == bookkeeping_) {
      settings.details[kRoutineFallback] = "lookups, cache updates, indices and masks";
    } else if (left > bookkeeping_) {
      delegation->remedy = fmt::format(
          "{} of them are lookups and the like, as is usual; `nnlap profile --signature NAME` "
          "marks "
          "the rest too",
          bookkeeping_);
    }
  }

  void empty_cache() {
    tokens_.clear();
    for (std::size_t i = 0; i < cache_.size(); ++i) {
      // Only 8-bit integers have a zero point other than 0.
      const auto zero = layout_.cache[i].quantization.value_or(Quantization()).zero_point;
      std::ranges::fill(cache_[i].current.bytes(), static_cast<std::byte>(zero));
    }
  }

  void add_call(const tflite::DecoderSignature& signature) {
    calls_.emplace_back(*api_, model_.get(), compiled_.get(), signature,
                        asks_for_half_precision(segment_.backend));
    for (std::size_t i = 0; i < cache_.size(); ++i) {
      if (!signature.cache[i].in_place && cache_[i].spare.get() == nullptr)
        cache_[i].spare = unwritten_buffer(*api_, layout_.cache[i]);
    }
  }

  // Makes one call for the tokens from `position` to `end`, and returns where it stopped.
  std::int64_t read(SignatureCall& call, std::int64_t position, std::int64_t end) {
    // DYNAMIC_UPDATE_SLICE would move a write that passes the cache's end back, onto other tokens.
    // So the call starts that much earlier, and reads those tokens again.
    const std::int64_t start = std::min(position, layout_.cache_length - call.length());
    const std::int64_t count = std::min(call.length(), end - start);
    call.run(std::span(tokens_).subspan(start, count), start, cache_);
    latest_ = &call;
    latest_row_ = count - 1;
    return start + count;
  }

  const Api* api_;
  Environment* environment_;
  Segment segment_;
  tflite::DecoderLayout layout_;
  int bookkeeping_;
  std::vector<CacheTensor> cache_;
  std::vector<SignatureCall> calls_;  // The prefills, and then `decode`.
  Handle<Model> model_;
  Handle<Options> options_;
  Handle<CompiledModel> compiled_;
  std::vector<std::int64_t> prefill_lengths_;
  bool prefill_scores_ = true;   // If not, a prompt's last token goes through `decode`.
  std::vector<TokenId> tokens_;  // Those in the cache.
  SignatureCall* latest_ = nullptr;
  std::int64_t latest_row_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(const Api& api, Environment* environment,
                                      const Segment& segment, const nnlap::Model& model) {
  if (hardware_of(segment.backend) != kCpuAccelerator) {
    throw usage_error("{} cannot generate: nnlap does not keep a cache on an accelerator",
                      segment.backend.name())
        .with_hint("use litert:xnnpack");
  }
  return std::make_unique<LiteRtDecoder>(api, environment, segment, model);
}

}  // namespace nnlap::litert
