#include "core/model/gguf/decoder.h"

#include "core/base/error.h"

namespace nnlap::gguf {

DecoderFacts describe_decoder(const Model& /*model*/) {
  throw usage_error("nnlap finds no decoder in it");
}

}  // namespace nnlap::gguf
