#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/plan/engine_facts.h"
#include "core/plan/generation.h"

// The interface that hides how each engine runs a language model. core/plan/generation.h defines
// the terms. `Engine::load_decoder` makes a Decoder. Call `prepare` once, then `append`, `logits`
// and `rewind` as often as needed. executor/generation_session.h makes a Session of one.
namespace nnlap {

// One sequence of one model. One thread at a time uses it, and none after an error.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  // Makes an empty cache. The caller never puts more than `context` - 1 tokens into it.
  virtual void prepare(std::int64_t context) = 0;

  // Reads one token or more, in as few calls as the model allows, and returns when the scores of
  // the last are in ordinary memory. No token has a special meaning. This call is what gets timed:
  // the cache stays in the engine and is not copied, and the work around the engine's call is
  // slight at any depth.
  virtual void append(std::span<const TokenId> tokens) = 0;

  // A score for each token of the vocabulary, as the next. Valid until `append` or `rewind`.
  virtual std::span<const float> logits() = 0;

  // Keeps only the first `length` tokens; `append` follows. It is not timed, so it may copy. A
  // cache that cannot be cut, such as a recurrent one, is emptied, and the answer is then false.
  virtual bool rewind(std::int64_t length) = 0;

  // With `decoder` set. Call after `append`.
  virtual EffectiveSettings settings() = 0;

  // For a model whose DecoderFacts say that it has a tokenizer. The tokens begin with the one that
  // starts every text, if the model has such a one, even for an empty text. A special token's name
  // in the text stands for that token.
  virtual std::vector<TokenId> tokenize(std::string_view text);
  virtual std::string detokenize(std::span<const TokenId> tokens);
};

}  // namespace nnlap
