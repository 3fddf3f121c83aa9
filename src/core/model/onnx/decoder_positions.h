#pragma once

#include <optional>
#include <set>

#include "core/model/onnx/decoder_ports.h"

namespace nnlap::onnx {

// The constant tables that a decoder reads at a place that moves on with each token.
struct PositionTables {
  // The tokens after which a step would read past the end of one. An index that nnlap cannot work
  // out limits nothing, so the true limit may be smaller, but not larger.
  std::optional<std::int64_t> context_limit;
  std::set<const Operator*> lookups;
};

PositionTables find_position_tables(const Model& model, const DecoderPorts& ports);

// The branch in which a merged decoder decodes, if `op` is the If that chooses it.
std::optional<std::size_t> decoding_branch(const Model& model, const DecoderPorts& ports,
                                           std::span<const Operator* const> producers,
                                           const Operator& op);

}  // namespace nnlap::onnx
