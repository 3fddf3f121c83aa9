#include "host/generator/text_codec.h"

#include "host/inputs/tokenizer.h"

namespace nnlap {
namespace {

constexpr std::int64_t kLeastContext = 4;

}  // namespace

std::optional<TextCodec> TextCodec::of(Entrant& entrant, const std::filesystem::path& file) {
  if (!file.empty() || entrant.model->facts.has_tokenizer) return TextCodec(entrant, file);
  std::filesystem::path beside = find_tokenizer(entrant.model->record.path);
  if (beside.empty()) return std::nullopt;
  return TextCodec(entrant, std::move(beside));
}

std::vector<protocol::Tokenized> TextCodec::encode(std::span<const std::string_view> texts) const {
  std::vector<protocol::Tokenized> encoded;
  if (file_.empty()) {
    LiveSession session = entrant_->open_idle(kLeastContext);
    for (const std::string_view text : texts)
      encoded.push_back(session.tokenize(std::string(text)));
  } else {
    const TokenizedTexts all(file_, texts, std::numeric_limits<TokenId>::max());
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const Tokens one = all.at(i);
      encoded.push_back({{one.ids.begin(), one.ids.end()}, one.time});
    }
  }
  for (const protocol::Tokenized& each : encoded) {
    for (const TokenId token : each.tokens) {
      if (token >= 0 && token < entrant_->vocabulary()) continue;
      throw usage_error("{} gives token {}, and the vocabulary of {} has only {}", name(), token,
                        entrant_->model->record.path, entrant_->vocabulary())
          .with_hint("name the model's own tokenizer.json with --tokenizer");
    }
  }
  return encoded;
}

std::vector<std::string> TextCodec::decode(std::span<const TokenIds> sequences) const {
  std::vector<std::string> texts;
  std::optional<LiveSession> session;
  if (file_.empty()) session = entrant_->open_idle(kLeastContext);
  for (const TokenIds& tokens : sequences)
    texts.push_back(session ? session->detokenize(tokens) : detokenize(file_, tokens));
  return texts;
}

std::string TextCodec::name() const {
  return file_.empty() ? "the tokenizer of " + entrant_->model->record.path : file_.string();
}

}  // namespace nnlap
