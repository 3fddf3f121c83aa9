#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace nnlap::litert {

// Which prefill signature is to read the next of `count` tokens. `lengths` descend. None is, if
// there are no tokens, or too few to fill one and it `may_pad` none.
//
// On a CPU, padding costs what tokens do. So LiteRT-LM fills the longest signature that it can, and
// pads only the shortest. This does the same, unless one longer call is no more work than all
// those.
std::optional<std::size_t> choose_prefill(std::span<const std::int64_t> lengths, std::int64_t count,
                                          bool may_pad);

}  // namespace nnlap::litert
