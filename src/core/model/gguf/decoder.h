#pragma once

#include "core/model/decoder_facts.h"

namespace nnlap::gguf {

DecoderFacts describe_decoder(const Model& model);

}  // namespace nnlap::gguf
