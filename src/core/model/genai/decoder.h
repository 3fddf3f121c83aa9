#pragma once

#include "core/model/decoder_facts.h"

namespace nnlap::genai {

DecoderFacts describe_decoder(const Model& model);

}  // namespace nnlap::genai
