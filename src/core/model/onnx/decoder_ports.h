#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/model.h"

// What each input and output of a decoder is for, going by the names and shapes that exporters give
// them. It serves every format whose graph is described in ONNX's terms.
namespace nnlap::onnx {

// An input that is filled anew for each call.
struct StepPort {
  enum class Role : std::uint8_t {
    kTokens,
    kPositions,
    kTokenTypes,    // A zero for each new token: all are of one segment.
    kMask,          // A one for each token so far, with the new ones.
    kPastLength,    // The tokens in the cache.
    kTotalLength,   // With the new ones.
    kLastPosition,  // One less.
    kRowsToScore,   // 1, for only the last token's.
    kRowToScore,    // The last token's place among the new ones.
    kHasCache,      // It chooses the branch of a merged decoder.
    kBeam,          // 0, for the only one.
  };

  Role role;
  std::string name;
  std::size_t input;  // Its place in the signature.
  ElementType type;
  Shape shape;  // For a call with one token and an empty cache. Only the last axis grows.

  // Its first element, in a call that adds `count` tokens to `held`. Not for the tokens.
  std::int64_t number(std::int64_t held, std::int64_t count) const;
};

// An input, and the output that takes its place in the next call.
struct CachePort {
  std::string past;
  std::string present;
  std::size_t input;  // The past's place in the signature.
  ElementType type;
  Shape shape;                      // With one token.
  std::optional<std::size_t> axis;  // That counts tokens. A recurrent state has none.

  bool counts_tokens() const { return axis.has_value(); }
  Shape shape_with(std::int64_t tokens) const;
  std::size_t bytes_with(std::int64_t tokens) const;
};

struct DecoderPorts {
  std::vector<StepPort> step;
  std::vector<CachePort> cache;  // Empty if the graph keeps its cache in variables.
  TensorSpec logits;
  bool takes_one_token = false;

  // Only GroupQueryAttention touches the cache. It is told the length, whatever the cache's shape,
  // so a past and its present can be one tensor with room to spare.
  bool can_grow_in_place = false;

  const StepPort* find(StepPort::Role role) const;
};

// Refuses a model that is no decoder, or has an input whose value it would have to guess.
DecoderPorts find_decoder_ports(const Model& model);

}  // namespace nnlap::onnx
