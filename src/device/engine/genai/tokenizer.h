#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/engine/genai/folder.h"

namespace nnlap::genai {

// GenAI's own, made to keep the promises of Decoder::tokenize.
class Tokenizer {
 public:
  Tokenizer(const Api& api, const Folder& folder);

  std::vector<TokenId> encode(std::string_view text) const;
  std::string decode(std::span<const TokenId> tokens) const;

 private:
  void set(const char* option, const char* value);

  const Api* api_;
  Handle<OgaTokenizer> tokenizer_;
  std::vector<TokenId> start_;  // The token that starts every text, if there is one.
};

}  // namespace nnlap::genai
