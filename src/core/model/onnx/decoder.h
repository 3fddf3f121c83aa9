#pragma once

#include "core/model/decoder_facts.h"

namespace nnlap::onnx {

// From the graph, and from an exporter's configuration beside the file or one folder up.
DecoderFacts describe_decoder(const Model& model);

}  // namespace nnlap::onnx
