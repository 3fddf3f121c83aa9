#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"

// The terms of running a language model, for both sides.
//
//   decoder     a model that scores every possible next token, and keeps a cache of those before
//   step        one call of a decoder, and the choice of the token with the highest score
//   prefill     the first step, which reads the whole prompt; each later step decodes one token
//   generation  a prefill and the steps after it, up to a set number of new tokens
//   history     the tokens that the cache holds before the prompt; their number is the depth
//   context     how many tokens the cache has room for
namespace nnlap {

using TokenId = std::int32_t;

// Makes a session's run one generation.
struct GenerationPlan {
  std::int64_t context = 0;
  std::int64_t new_tokens = 0;
};

// When one step began, when the engine had its scores, and when its token was chosen.
struct StepSpan {
  Nanoseconds start = 0;
  Nanoseconds scored = 0;
  Nanoseconds chosen = 0;
};

// What a decoder really has, once it has run.
struct DecoderSettings {
  std::int64_t vocabulary = 0;
  std::int64_t context = 0;                 // An engine may round it up, and a model may fix it.
  std::optional<std::int64_t> cache_bytes;  // The most that it has held, or has set aside.

  // For an engine that is built for certain vector instructions: those, and the ones that the CPU
  // has and the build does not use.
  std::vector<std::string> instructions;
  std::vector<std::string> unused_instructions;
};

}  // namespace nnlap
