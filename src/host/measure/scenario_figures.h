#pragma once

#include <span>

#include "core/protocol/messages.h"
#include "host/result/result.h"

namespace nnlap {

// Adds the figures that only this scenario has. A pure function.
void add_scenario_figures(std::span<const protocol::Block> blocks, const Scenario& scenario,
                          Timing& timing);

}  // namespace nnlap
