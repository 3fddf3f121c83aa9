#pragma once

#include "core/model/decoder_facts.h"

namespace nnlap::tflite {

DecoderFacts describe_decoder(const Model& model);

}  // namespace nnlap::tflite
