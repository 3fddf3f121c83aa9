#include "core/model/tflite/decoder.h"

#include "core/base/error.h"

namespace nnlap::tflite {

DecoderFacts describe_decoder(const Model& /*model*/) {
  throw usage_error("nnlap finds no decoder in it");
}

}  // namespace nnlap::tflite
