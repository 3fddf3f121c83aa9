#include "core/model/onnx/decoder.h"

#include "core/base/error.h"

namespace nnlap::onnx {

DecoderFacts describe_decoder(const Model& /*model*/) {
  throw usage_error("nnlap finds no decoder in it");
}

}  // namespace nnlap::onnx
