#include "device/engine/decoder.h"

#include "core/base/error.h"

namespace nnlap {

std::vector<TokenId> Decoder::tokenize(std::string_view /*text*/) {
  throw engine_error("this engine has no tokenizer");
}

std::string Decoder::detokenize(std::span<const TokenId> /*tokens*/) {
  throw engine_error("this engine has no tokenizer");
}

}  // namespace nnlap
