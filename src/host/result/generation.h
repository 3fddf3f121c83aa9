#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/decoder_facts.h"
#include "core/plan/generation.h"
#include "core/stats/order.h"

// What `nnlap generate` adds to a result, in which a run is one generation. Times are in
// nanoseconds. core/plan/generation.h defines the terms, and docs/generating.md the figures.
namespace nnlap {

struct Figure {
  double value = 0;
  std::optional<Interval> interval;  // At 95%.
};

// Where tokens came from.
enum class TokenSource : std::uint8_t { kText, kIds, kPassage, kRandom };

constexpr std::string_view name_of(TokenSource source) {
  switch (source) {
    case TokenSource::kText:
      return "text";
    case TokenSource::kIds:
      return "ids";
    case TokenSource::kPassage:
      return "passage";
    case TokenSource::kRandom:
      return "random";
  }
  return "";
}

// The work of one generation. Only results of one setting can be compared.
struct GenerationSetting {
  std::int64_t depth = 0;
  std::int64_t prompt_tokens = 0;
  std::int64_t new_tokens = 0;
  std::int64_t context = 0;  // That was asked of the engine.

  bool operator==(const GenerationSetting&) const = default;
};

// The times from one new token to the next, with the sampling.
struct TokenGaps {
  Figure median;
  std::optional<Figure> p90;  // From as many gaps as Summary needs.
  std::optional<Figure> p99;
  double max = 0;
};

// A figure is the median over the generations. With one new token, nothing is decoded.
struct GenerationTimes {
  Figure first_token;
  Figure prefill_rate;  // In tokens a second, without the sampling, as is the next.
  std::optional<Figure> decode_rate;
  std::optional<TokenGaps> between_tokens;
  double sampling = 0;                     // Of one token.
  std::optional<Figure> weight_read_rate;  // In bytes a second of decoding.

  // By generation, as Timing::samples: the engine's time for the prefill, and for all later steps.
  std::vector<Nanoseconds> prefill_samples;
  std::vector<Nanoseconds> decode_samples;
};

// How a candidate scores a text whose tokens are forced on it. The verdict is the result's check.
struct Quality {
  TokenSource source = TokenSource::kPassage;
  std::string text_file;  // For kText.
  std::string hash;       // Of the text, so that a broken tokenizer does not change it.
  std::int64_t window = 0;
  std::int64_t scored_tokens = 0;
  std::optional<Figure> perplexity;  // Not of random tokens.

  // Against the reference, and so absent for the reference itself.
  std::optional<Figure> kl_divergence;  // The mean, in nats.
  std::optional<double> kl_limit;
  std::optional<Figure> top_token_agreement;  // A share.
};

struct Generation {
  GenerationSetting setting;
  TokenSource prompt_source = TokenSource::kRandom;
  std::optional<std::int64_t> context_limit;  // The model's.
  std::vector<WeightTally> weights;
  std::int64_t weight_bytes_per_token = 0;

  // A failure has none of the rest.
  std::optional<DecoderSettings> decoder;
  std::vector<TokenId> prompt_ids;  // Only if the user gave the prompt.
  std::vector<TokenId> tokens;      // The new ones.
  std::optional<std::string> text;  // Of `tokens`, for a prompt that was given as text.
  std::optional<double> tokenizing;
  std::optional<Figure> load;
  std::optional<GenerationTimes> times;
  std::optional<double> memory_bandwidth;  // In bytes a second, on as many of the CPU's threads.
  std::optional<Quality> quality;
};

}  // namespace nnlap
