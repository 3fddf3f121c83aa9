#pragma once

#include "core/model/decoder_facts.h"

namespace nnlap::gguf {

// The cache's bytes are those of llama.cpp's usual type, F16.
DecoderFacts describe_decoder(const Model& model);

// For any GGUF file, decoder or not. The types are the tensors' own, whatever the file's label.
std::vector<WeightTally> tally_weights(const Model& model);

}  // namespace nnlap::gguf
