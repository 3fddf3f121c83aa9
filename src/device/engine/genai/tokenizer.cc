#include "device/engine/genai/tokenizer.h"

#include <algorithm>

namespace nnlap::genai {

// With its special tokens, GenAI may also end each text. So they serve only to find the start.
Tokenizer::Tokenizer(const Api& api, const Folder& folder)
    : api_(&api), tokenizer_(folder.load_tokenizer()) {
  const std::vector<TokenId> plain = encode("a");
  set("add_special_tokens", "true");
  const std::vector<TokenId> framed = encode("a");
  if (const auto text = std::ranges::search(framed, plain); !text.empty())
    start_.assign(framed.begin(), text.begin());
  set("add_special_tokens", "false");
  set("skip_special_tokens", "false");
}

std::vector<TokenId> Tokenizer::encode(std::string_view text) const {
  if (text.find('\0') != std::string_view::npos)
    throw usage_error("the text has a NUL character, at which GenAI's tokenizer would stop");
  std::vector<TokenId> tokens = start_;
  if (text.empty()) return tokens;
  const auto found = api_->make(api_->OgaDestroySequences, api_->OgaCreateSequences);
  api_->check(api_->OgaTokenizerEncode(tokenizer_.get(), std::string(text).c_str(), found.get()));
  const std::span more(api_->OgaSequencesGetSequenceData(found.get(), 0),
                       api_->OgaSequencesGetSequenceCount(found.get(), 0));
  tokens.insert(tokens.end(), more.begin(), more.end());
  return tokens;
}

// Decoded all at once, the text would end at its first byte that is NUL or no UTF-8.
std::string Tokenizer::decode(std::span<const TokenId> tokens) const {
  const auto stream =
      api_->make(api_->OgaDestroyTokenizerStream, api_->OgaCreateTokenizerStream, tokenizer_.get());
  std::string text;
  for (const TokenId token : tokens) {
    const char* piece = nullptr;
    api_->check(api_->OgaTokenizerStreamDecode(stream.get(), token, &piece));
    text += piece;
  }
  return text;
}

void Tokenizer::set(const char* option, const char* value) {
  api_->check(api_->OgaUpdateTokenizerOptions(tokenizer_.get(), &option, &value, 1));
}

}  // namespace nnlap::genai
