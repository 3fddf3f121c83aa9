#include "host/generator/script.h"

#include <set>

#include "core/base/hash.h"
#include "core/base/text.h"
#include "host/inputs/random.h"

namespace nnlap {
namespace {

constexpr std::string_view kPassage =
#include "host/generator/passage.txt.inc"
    ;

constexpr std::int64_t kRandomTextTokens = 1 << 16;

Error vocabularies_differ(const std::string& evidence) {
  return usage_error("the vocabularies differ, so the models cannot take the same tokens: {}",
                     evidence)
      .with_hint("to race them for speed alone, give --no-check and no prompt of your own");
}

// Tokenizers restore the spaces between tokens each in its own way.
std::string without_spaces(std::string text) {
  std::erase_if(text, [](char letter) { return kWhitespace.find(letter) != std::string::npos; });
  return text;
}

void require_one_size(std::span<Entrant* const> entrants) {
  const Entrant& first = *entrants.front();
  for (const Entrant* other : entrants) {
    if (other->vocabulary() == first.vocabulary()) continue;
    throw vocabularies_differ(fmt::format("{} has {} tokens, and {} has {}", first.label(),
                                          first.vocabulary(), other->label(), other->vocabulary()));
  }
}

}  // namespace

Script::Script(std::span<Entrant* const> entrants, const GenerateRequest& request,
               const std::optional<std::string>& text)
    : vocabulary_(entrants.front()->vocabulary()),
      seed_(request.comparison.common.inputs.seed),
      prompt_(request.prompt.ids) {
  require_one_size(entrants);
  for (const TokenId token : prompt_) {
    if (token >= vocabulary_)
      throw usage_error("--prompt-ids: {} is past the vocabulary, of {} tokens", token,
                        vocabulary_);
  }
  std::set<const LanguageModel*> seen;
  std::optional<Error> failure;
  for (Entrant* entrant : entrants) {
    const auto codec = TextCodec::of(*entrant, request.tokenizer);
    if (!codec || !seen.insert(entrant->model).second) continue;
    bool reads_alike = true;
    try {
      reads_alike = !codec_ || reads_as_the_first(*codec);
      if (reads_alike) read_with(*codec, *entrant, request, text);
    } catch (const Error& error) {
      failure = error;
      entrant->description.notices.note("its tokenizer was not used: " + error.message());
    }
    if (reads_alike) continue;
    throw vocabularies_differ(
        fmt::format("{} and {} read them as different texts", codec_->name(), codec->name()));
  }
  if (codec_) return;
  if (request.prompt.text || text || !request.tokenizer.empty()) {
    throw failure.value_or(
        usage_error("{} has no tokenizer, so it cannot take text",
                    entrants.front()->model->record.path)
            .with_hint("name its tokenizer.json with --tokenizer, or give --prompt-ids"));
  }
  text_ = filler(0, kRandomTextTokens);
  text_hash_ = hash_of_text(as_text(std::as_bytes(std::span(text_))));
}

// The first tokenizer gives the tokens. Any other is only timed.
void Script::read_with(const TextCodec& codec, const Entrant& entrant,
                       const GenerateRequest& request, const std::optional<std::string>& text) {
  if (codec_ && !request.prompt.text) return;
  // The prompt comes after the passage, so that its time has no start-up in it.
  const std::string prompt = request.prompt.text.value_or("");
  const auto texts = std::to_array<std::string_view>(
      {"", kPassage, prompt, text && !codec_ ? std::string_view(*text) : ""});
  const std::vector<protocol::Tokenized> encoded = codec.encode(texts);
  const auto& [of_nothing, of_passage, of_prompt, of_text] =
      std::tie(encoded[0], encoded[1], encoded[2], encoded[3]);
  if (request.prompt.text) tokenizing_times_[entrant.model] = static_cast<double>(of_prompt.time);
  if (codec_) return;
  if (of_passage.tokens.size() <= of_nothing.tokens.size())
    throw usage_error("{} makes no tokens of plain English", codec.name());
  if (request.prompt.text && of_prompt.tokens.empty())
    throw usage_error("--prompt: {} makes no tokens of it", codec.name());

  codec_ = codec;
  const bool starts = !of_nothing.tokens.empty() && of_nothing.tokens[0] == of_passage.tokens[0];
  if (starts) start_token_ = of_nothing.tokens.front();
  passage_ = {of_passage.tokens.begin() + (starts ? 1 : 0), of_passage.tokens.end()};
  text_ = (text ? of_text : of_passage).tokens;
  text_hash_ = hash_of_text(text ? *text : kPassage);
  text_source_ = text ? TokenSource::kText : TokenSource::kPassage;
  if (!request.prompt.text) return;
  prompt_ = of_prompt.tokens;
  prompt_source_ = TokenSource::kText;
}

bool Script::reads_as_the_first(const TextCodec& other) const {
  const auto reading = [&](const TextCodec& codec) {
    return without_spaces(codec.decode({&passage_, 1}).front());
  };
  if (other.name() == codec_->name()) return true;
  const std::string other_reading = reading(other);
  return other_reading == without_spaces(std::string(kPassage)) ||
         other_reading == reading(*codec_);
}

std::optional<std::int64_t> Script::prompt_tokens() const {
  return prompt_.empty() ? std::nullopt : std::optional(std::ssize(prompt_));
}

TokenSource Script::prompt_source() const {
  if (!prompt_.empty()) return prompt_source_;
  return codec_ ? TokenSource::kPassage : TokenSource::kRandom;
}

std::optional<double> Script::tokenizing_time(const LanguageModel& model) const {
  const auto found = tokenizing_times_.find(&model);
  return found == tokenizing_times_.end() ? std::nullopt : std::optional(found->second);
}

GenerationInputs Script::inputs_for(const GenerationSetting& setting) const {
  return {filler(0, setting.depth),
          prompt_.empty() ? filler(setting.depth, setting.prompt_tokens) : prompt_,
          {setting.context, setting.new_tokens}};
}

// A stretch of an endless text: the passage again and again, or else random tokens.
TokenIds Script::filler(std::int64_t first, std::int64_t count) const {
  TokenIds tokens;
  for (std::int64_t place = first; place < first + count; ++place) {
    if (passage_.empty()) {
      const std::uint64_t drawn = Random{seed_, static_cast<std::uint64_t>(place)}();
      tokens.push_back(static_cast<TokenId>(drawn % vocabulary_));
    } else if (start_token_ && place == 0) {
      tokens.push_back(*start_token_);
    } else {
      tokens.push_back(passage_[(place - (start_token_ ? 1 : 0)) % passage_.size()]);
    }
  }
  return tokens;
}

}  // namespace nnlap
