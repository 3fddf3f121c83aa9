#pragma once

#include "core/model/decoder_facts.h"

namespace nnlap::onnx {

DecoderFacts describe_decoder(const Model& model);

}  // namespace nnlap::onnx
