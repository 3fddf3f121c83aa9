#include "host/result/generation_json.h"

#include <cmath>

namespace nnlap::document {
namespace {

// `unit` is that of the key, in the figure's own. A broken model's figure may not be finite, which
// JSON writes as null.
void add_figure(Json& object, const std::string& key, const std::optional<Figure>& figure,
                double unit = 1) {
  if (!figure) return;
  object[key] = figure->value / unit;
  const auto& interval = figure->interval;
  if (interval && std::isfinite(interval->low) && std::isfinite(interval->high))
    object[key + "_ci95"] = {interval->low / unit, interval->high / unit};
}

Json token_gaps_json(const TokenGaps& gaps) {
  Json json = Json::object();
  add_figure(json, "median", gaps.median, kMillisecond);
  add_figure(json, "p90", gaps.p90, kMillisecond);
  add_figure(json, "p99", gaps.p99, kMillisecond);
  add_milliseconds(json, "max", gaps.max);
  return json;
}

void add_generation_times(Json& json, const GenerationTimes& times) {
  add_figure(json, "ttft_ms", times.first_token, kMillisecond);
  add_figure(json, "prefill_tokens_per_second", times.prefill_rate);
  json["decode_tokens_per_second"] = nullptr;
  add_figure(json, "decode_tokens_per_second", times.decode_rate);
  if (times.between_tokens) json["between_tokens_ms"] = token_gaps_json(*times.between_tokens);
  add_milliseconds(json, "sampling_ms", times.sampling);
  add_figure(json, "weight_bytes_per_second", times.weight_read_rate);
}

void add_decoder_settings(Json& json, const DecoderSettings& decoder) {
  json["vocabulary"] = decoder.vocabulary;
  json["context_in_effect"] = decoder.context;
  if (decoder.cache_bytes) json["cache_bytes"] = *decoder.cache_bytes;
  if (decoder.instructions.empty() && decoder.unused_instructions.empty()) return;
  json["instructions"] = decoder.instructions;
  json["unused_instructions"] = decoder.unused_instructions;
}

Json quality_json(const Quality& quality) {
  Json json{{"source", name_of(quality.source)}};
  add_text(json, "text_file", quality.text_file);
  json["hash"] = quality.hash;
  json["window"] = quality.window;
  json["scored_tokens"] = quality.scored_tokens;
  add_figure(json, "perplexity", quality.perplexity);
  add_figure(json, "kl_divergence", quality.kl_divergence);
  add_number(json, "kl_limit", quality.kl_limit);
  add_figure(json, "top_token_agreement", quality.top_token_agreement);
  return json;
}

}  // namespace

Json weight_tally_json(const WeightTally& tally) {
  return {{"type", tally.type},
          {"bits", tally.bits},
          {"tensors", tally.tensors},
          {"parameters", tally.parameters},
          {"bytes", tally.bytes}};
}

Json generation_json(const Generation& generation, Extent extent) {
  const GenerationSetting& setting = generation.setting;
  Json json{{"depth", setting.depth},
            {"prompt_tokens", setting.prompt_tokens},
            {"new_tokens", setting.new_tokens},
            {"context", setting.context},
            {"prompt_source", name_of(generation.prompt_source)}};
  if (generation.context_limit) json["context_limit"] = *generation.context_limit;
  if (generation.times) add_generation_times(json, *generation.times);
  add_milliseconds(json, "tokenizing_ms", generation.tokenizing);
  add_figure(json, "load_ms", generation.load, kMillisecond);
  add_number(json, "memory_bytes_per_second", generation.memory_bandwidth);
  if (!generation.weights.empty()) {
    json["weights"] = array_of(generation.weights, weight_tally_json);
    json["weight_bytes_per_token"] = generation.weight_bytes_per_token;
  }
  if (generation.decoder) add_decoder_settings(json, *generation.decoder);
  if (generation.quality) json["quality"] = quality_json(*generation.quality);
  if (generation.text) json["text"] = *generation.text;
  if (extent == Extent::kOutline) return json;

  if (!generation.prompt_ids.empty()) json["prompt_ids"] = generation.prompt_ids;
  if (!generation.tokens.empty()) json["tokens"] = generation.tokens;
  if (const auto& times = generation.times) {
    json["prefill_samples_ns"] = times->prefill_samples;
    json["decode_samples_ns"] = times->decode_samples;
  }
  return json;
}

}  // namespace nnlap::document
