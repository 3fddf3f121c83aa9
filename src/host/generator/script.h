#pragma once

#include <map>

#include "host/generator/text_codec.h"
#include "host/request/generate_request.h"

namespace nnlap {

// The tokens that models of one vocabulary are given, which are the same for all of them.
class Script {
 public:
  // Refuses entrants whose vocabularies differ. `text` is that of --text. There must be an entrant.
  Script(std::span<Entrant* const> entrants, const GenerateRequest& request,
         const std::optional<std::string>& text);

  // Of a prompt that the user gave.
  std::optional<std::int64_t> prompt_tokens() const;
  TokenSource prompt_source() const;

  // What the model's own tokenizer took for the user's prompt.
  std::optional<double> tokenizing_time(const LanguageModel& model) const;

  GenerationInputs inputs_for(const GenerationSetting& setting) const;

  // What quality is measured on. It begins with the start token, if the models have one.
  const TokenIds& text() const { return text_; }
  const std::string& text_hash() const { return text_hash_; }
  TokenSource text_source() const { return text_source_; }
  std::optional<TokenId> start_token() const { return start_token_; }

  // Null if no model has a tokenizer.
  const TextCodec* codec() const { return codec_ ? &*codec_ : nullptr; }

 private:
  void read_with(const TextCodec& codec, const Entrant& entrant, const GenerateRequest& request,
                 const std::optional<std::string>& text);
  bool reads_as_the_first(const TextCodec& other) const;
  TokenIds filler(std::int64_t first, std::int64_t count) const;

  std::int64_t vocabulary_;
  std::uint64_t seed_;
  std::optional<TextCodec> codec_;
  std::optional<TokenId> start_token_;
  TokenIds passage_;  // Without the start token. Empty without a tokenizer.
  TokenIds prompt_;
  TokenSource prompt_source_ = TokenSource::kIds;  // Of `prompt_`.
  std::map<const LanguageModel*, double> tokenizing_times_;
  TokenIds text_;
  std::string text_hash_;  // Of the characters, if there are any.
  TokenSource text_source_ = TokenSource::kRandom;
};

}  // namespace nnlap
