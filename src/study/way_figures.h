#pragma once

#include <span>

#include "protocol/messages.h"
#include "result/result.h"

namespace nnlap {

// Adds the figures that only this way of running has. A pure function.
void add_way_figures(std::span<const protocol::Block> blocks, const Way& way, Timing& timing);

}  // namespace nnlap
