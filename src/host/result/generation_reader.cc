#include <limits>

#include "host/result/generation_json.h"
#include "host/result/reading.h"

namespace nnlap::reading {
namespace {

std::int64_t token_count_in(const Json& value) {
  return static_cast<std::int64_t>(count_in(value));
}

TokenId token_in(const Json& value) {
  TokenId token = 0;
  convert(value, token);
  return token;
}

// Of a time or a rate. `unit` is that of the key, in the figure's own.
std::optional<Figure> read_speed(const Json& object, const std::string& key, double unit = 1) {
  const auto value = optional_field(object, key.c_str(), number_of);
  if (!value) return std::nullopt;
  if (*value == 0) throw usage_error("'{}' cannot be 0", key);
  Figure figure{*value * unit};
  if (const auto interval = optional_field(object, (key + "_ci95").c_str(), interval_of))
    figure.interval = {interval->low * unit, interval->high * unit};
  return figure;
}

Figure read_needed_speed(const Json& object, const std::string& key, double unit = 1) {
  const auto figure = read_speed(object, key, unit);
  if (!figure) throw usage_error("'{}' is missing", key);
  return *figure;
}

// Null stands for a broken model's figure, which is not finite. Rounding can put a divergence just
// below 0.
std::optional<Figure> read_score(const Json& object, const std::string& key) {
  if (!object.contains(key)) return std::nullopt;
  Figure figure{optional_field(object, key.c_str(), signed_number_of)
                    .value_or(std::numeric_limits<double>::quiet_NaN())};
  const std::vector<double> ends = details(object, key + "_ci95", signed_number_of);
  if (ends.size() == 2 && ends[0] <= ends[1]) figure.interval = {ends[0], ends[1]};
  return figure;
}

WeightTally read_weight_tally(const Json& json) {
  WeightTally tally{field(json, "type", text_of)};
  fill(json, "bits", tally.bits);
  fill(json, "tensors", tally.tensors);
  fill(json, "parameters", tally.parameters);
  fill(json, "bytes", tally.bytes);
  return tally;
}

TokenGaps read_token_gaps(const Json& json) {
  TokenGaps gaps{read_needed_speed(json, "median", kMillisecond),
                 read_speed(json, "p90", kMillisecond), read_speed(json, "p99", kMillisecond)};
  fill_time(json, "max", gaps.max);
  return gaps;
}

std::optional<GenerationTimes> read_generation_times(const Json& json) {
  if (find(json, "ttft_ms") == nullptr) return std::nullopt;
  GenerationTimes times{.first_token = read_needed_speed(json, "ttft_ms", kMillisecond),
                        .prefill_rate = read_needed_speed(json, "prefill_tokens_per_second"),
                        .decode_rate = read_speed(json, "decode_tokens_per_second"),
                        .between_tokens = detail(json, "between_tokens_ms", read_token_gaps)};
  fill_time(json, "sampling_ms", times.sampling);
  if (const auto rate = detail(json, "weight_bytes_per_second", number_of))
    times.weight_read_rate = {*rate, detail(json, "weight_bytes_per_second_ci95", interval_of)};
  fill(json, "prefill_samples_ns", times.prefill_samples);
  fill(json, "decode_samples_ns", times.decode_samples);
  return times;
}

std::optional<DecoderSettings> read_decoder_settings(const Json& json) {
  if (find(json, "vocabulary") == nullptr) return std::nullopt;
  DecoderSettings decoder;
  fill(json, "vocabulary", decoder.vocabulary);
  fill(json, "context_in_effect", decoder.context);
  fill(json, "cache_bytes", decoder.cache_bytes);
  fill(json, "instructions", decoder.instructions);
  fill(json, "unused_instructions", decoder.unused_instructions);
  return decoder;
}

Quality read_quality(const Json& json) {
  Quality quality{.text_file = text_in(json, "text_file"),
                  .hash = text_in(json, "hash"),
                  .window = field(json, "window", token_count_in),
                  .scored_tokens = field(json, "scored_tokens", token_count_in),
                  .perplexity = read_score(json, "perplexity"),
                  .kl_divergence = read_score(json, "kl_divergence"),
                  .top_token_agreement = read_score(json, "top_token_agreement")};
  fill_name(json, "source", quality.source, TokenSource::kRandom);
  fill(json, "kl_limit", quality.kl_limit);
  return quality;
}

}  // namespace

Generation read_generation(const Json& json) {
  Generation generation{
      .setting = {.depth = field(json, "depth", token_count_in),
                  .prompt_tokens = field(json, "prompt_tokens", token_count_in),
                  .new_tokens = field(json, "new_tokens", token_count_in),
                  .context = field(json, "context", token_count_in)},
      .weights = details(json, "weights", read_weight_tally),
      .decoder = read_decoder_settings(json),
      .prompt_ids =
          optional_field(json, "prompt_ids", list_of(token_in)).value_or(std::vector<TokenId>()),
      .tokens = details(json, "tokens", token_in),
      .times = read_generation_times(json),
      .quality = optional_field(json, "quality", read_quality)};
  fill_name(json, "prompt_source", generation.prompt_source, TokenSource::kRandom);
  fill(json, "context_limit", generation.context_limit);
  fill(json, "weight_bytes_per_token", generation.weight_bytes_per_token);
  fill(json, "text", generation.text);
  generation.load = read_speed(json, "load_ms", kMillisecond);
  fill_time(json, "tokenizing_ms", generation.tokenizing);
  fill(json, "memory_bytes_per_second", generation.memory_bandwidth);
  return generation;
}

}  // namespace nnlap::reading
