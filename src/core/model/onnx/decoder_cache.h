#pragma once

#include "core/model/onnx/decoder_graph.h"
#include "core/model/onnx/decoder_ports.h"

// The part of find_decoder_ports that is about the cache.
namespace nnlap::onnx {

// Going by its name and its rank.
bool is_past(const TensorSpec& input);

// The place among the outputs of the one that continues each past, by the past's place among the
// inputs. A past without one is left out.
using Presents = std::map<std::size_t, std::size_t>;
Presents find_presents(const Signature& signature);

// Every past must have a present, and `ports` must have its step inputs.
void add_cache_ports(const Model& model, const Readers& readers, const Presents& presents,
                     DecoderPorts& ports);

}  // namespace nnlap::onnx
