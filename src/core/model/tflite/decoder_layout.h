#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/model.h"

// How a .tflite language model is called. It has the signature `decode`, which reads one token, and
// prefill signatures, each of which reads a fixed number. All take the whole cache, whose length is
// fixed too, and give it back with their tokens written in at their positions.
namespace nnlap::tflite {

// Where a signature takes and gives one tensor of the cache.
struct CachePort {
  std::size_t input = 0;
  std::size_t output = 0;
  bool in_place = false;  // The two may have the same memory.
};

// Ports are numbered as in `signature`, and all have fixed shapes.
struct DecoderSignature {
  Signature signature;
  std::int64_t length = 0;  // In tokens.
  std::size_t tokens = 0;
  std::size_t positions = 0;          // With one for each token, or only the first's.
  std::optional<std::size_t> mask;    // With a row of the cache's length for each token.
  std::optional<std::size_t> logits;  // Only if it has a row for each token.
  std::vector<CachePort> cache;       // In the order of DecoderLayout::cache.
  bool overwrites = false;  // It replaces what the cache has at its positions, and nothing else.
};

struct DecoderLayout {
  DecoderSignature decode;
  std::vector<DecoderSignature> prefills;  // The longest first, and perhaps none.
  std::vector<std::string> left_out;       // Each prefill that cannot be called, with the reason.
  std::vector<TensorSpec> cache;
  std::int64_t cache_length = 0;
  std::int64_t cache_bytes = 0;
  std::int64_t cache_bytes_per_token = 0;  // Without the tensors that have no axis of tokens.
  std::int64_t vocabulary = 0;
  // All the signatures do. Only then may they read padding, or a token for the second time.
  bool overwrites = false;
};

// Refuses a model that is no decoder, or has an input whose values nnlap does not know.
DecoderLayout find_decoder_layout(const Model& model);

}  // namespace nnlap::tflite
