#pragma once

#include <span>
#include <string>

#include "host/history/cells.h"

// What a digest says of generations.
namespace nnlap {

// The conclusion on one document's results at one setting, each of which has its times.
// Prefill and decode each have their own leader.
std::string conclude_generations(std::span<const NamedResult> rivals);

// "120 ms TTFT, 80.1 tokens/s".
std::string generation_in_brief(const GenerationTimes& times);

}  // namespace nnlap
