#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace nnlap {

struct Model;

// The weights of one type.
struct WeightTally {
  std::string type;  // In the format's own words: Q4_0, f16, int4.
  double bits = 0;   // Of a weight, without its share of the scales.
  std::int64_t tensors = 0;
  std::int64_t parameters = 0;
  std::int64_t bytes = 0;  // With the scales.
};

// What a language model's files tell. core/plan/generation.h defines the terms.
struct DecoderFacts {
  std::string architecture;  // Empty if the files name none.
  std::optional<std::int64_t> vocabulary;
  std::optional<std::int64_t> context_limit;
  bool has_tokenizer = false;  // One that its engine reads.

  std::vector<WeightTally> weights;  // The most parameters first.
  // Decoding a token reads neither a table in which it only looks a row up, nor idle experts.
  std::int64_t weight_bytes_per_token = 0;
  std::optional<std::int64_t> cache_bytes_per_token;

  // Adds to the tally of that type, and keeps the order.
  void add_weights(const WeightTally& more);
  std::int64_t weight_bytes() const;
};

// Refuses a model that is no decoder, and says why it is not.
DecoderFacts describe_decoder(const Model& model);

}  // namespace nnlap
