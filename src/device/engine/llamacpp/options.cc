#include "device/engine/llamacpp/options.h"

#include <algorithm>
#include <climits>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap::llamacpp {
namespace {

int count_from(int least, std::string_view key, std::string_view text) {
  const auto value = parse_integer(text);
  if (value >= least && value <= INT_MAX) return static_cast<int>(*value);
  throw usage_error("set.{} must be a whole number from {} on, not '{}'", key, least, text);
}

bool is_switched_on(std::string_view key, std::string_view text, std::string_view choices) {
  if (text == "1" || text == "on" || text == "true") return true;
  if (text == "0" || text == "off" || text == "false") return false;
  throw usage_error("set.{} must be {}, not '{}'", key, choices, text);
}

FlashAttention flash_attention_named(std::string_view key, std::string_view text) {
  if (text == "auto" || text == "-1") return FlashAttention::kAuto;
  return is_switched_on(key, text, "on, off or auto") ? FlashAttention::kOn : FlashAttention::kOff;
}

const gguf::TensorType* cache_type_named(std::string_view key, std::string_view text) {
  constexpr std::string_view kTypes = "f32, f16, bf16, q8_0, q5_1, q5_0, q4_1, q4_0, iq4_nl";
  if (std::ranges::count(tokens(kTypes, ", "), lowercase(text)) == 0)
    throw usage_error("set.{} must be one of {}, not '{}'", key, kTypes, text);
  return gguf::find_tensor_type(uppercase(text));
}

}  // namespace

Options options_of(const BackendSpec& spec) {
  if (spec.precision) {
    throw usage_error("llamacpp takes no precision=, since it follows the file's own types")
        .with_hint("give a file of that precision; set.type_k and set.type_v choose the cache's");
  }
  constexpr int kMostThreads = 512;
  Options options{.threads = spec.thread_count(), .n_gpu_layers = spec.variant == "gpu" ? -1 : 0};
  if (options.threads > kMostThreads)
    throw usage_error("llama.cpp takes at most {} threads", kMostThreads);
  for (const auto& [key, text] : spec.settings) {
    if (key == "n_batch") {
      options.n_batch = count_from(1, key, text);
    } else if (key == "n_ubatch") {
      options.n_ubatch = count_from(1, key, text);
    } else if (key == "n_gpu_layers") {
      options.n_gpu_layers = count_from(-1, key, text);
    } else if (key == "flash_attn") {
      options.flash_attn = flash_attention_named(key, text);
    } else if (key == "mmap") {
      options.mmap = is_switched_on(key, text, "0 or 1");
    } else if (key == "type_k") {
      options.type_k = cache_type_named(key, text);
    } else if (key == "type_v") {
      options.type_v = cache_type_named(key, text);
    } else {
      throw usage_error("llamacpp has no setting named '{}'", key)
          .with_hint("it has n_batch, n_ubatch, flash_attn, type_k, type_v, mmap and n_gpu_layers");
    }
  }
  if (spec.variant == "gpu" && options.n_gpu_layers == 0) {
    throw usage_error("llamacpp:gpu needs a layer on the GPU")
        .with_hint("for set.n_gpu_layers=0, choose llamacpp:cpu");
  }
  return options;
}

}  // namespace nnlap::llamacpp
