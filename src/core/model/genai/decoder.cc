#include "core/model/genai/decoder.h"

#include "core/base/error.h"

namespace nnlap::genai {

DecoderFacts describe_decoder(const Model& /*model*/) {
  throw usage_error("nnlap finds no decoder in it");
}

}  // namespace nnlap::genai
