#pragma once

#include <optional>

#include "core/model/decoder_facts.h"
#include "core/model/onnx/decoder_ports.h"

namespace nnlap::onnx {

// The rows of the tables in which a decoder looks up its tokens and its positions.
struct TableRows {
  std::optional<std::int64_t> tokens;
  std::optional<std::int64_t> positions;  // Of the shortest.
};

// Sets the weights of `facts`, and their bytes for each token, from the operators that decode.
TableRows tally_weights(const Model& model, const DecoderPorts& ports, DecoderFacts& facts);

}  // namespace nnlap::onnx
