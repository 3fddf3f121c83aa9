#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/plan/plan.h"
#include "host/inputs/ports.h"

namespace nnlap {

// Reads the arguments of --feed: OUTPUT=INPUT, by name or position. A * on both sides pairs every
// output that matches with the input that has the same text in its place.
std::vector<Feed> parse_feeds(std::span<const std::string> arguments, const Ports& outputs,
                              const Ports& inputs);

}  // namespace nnlap
