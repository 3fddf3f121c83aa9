#pragma once

#include <optional>

#include "core/model/decoder_facts.h"
#include "core/model/onnx/decoder_positions.h"

namespace nnlap::onnx {

// Sets the weights of `facts`, and their bytes for each token, from the operators that decode.
// Gives the rows of the table in which the decoder looks up its tokens.
std::optional<std::int64_t> tally_weights(const Model& model, const DecoderPorts& ports,
                                          const PositionTables& positions, DecoderFacts& facts);

}  // namespace nnlap::onnx
