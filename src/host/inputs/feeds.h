#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/plan/plan.h"
#include "host/inputs/ports.h"

namespace nnlap {

// The names that start with `prefix` and end with `suffix`, with any text between.
struct NamePattern {
  std::string prefix;
  std::string suffix;

  std::string with(std::string_view middle) const { return prefix + std::string(middle) + suffix; }
};

// Carries one output into one input of the next run.
struct PortFeed {
  PortSelector output;
  PortSelector input;
};

// Carries every output that matches into the input whose name has the same text in the middle.
struct PatternFeed {
  NamePattern outputs;
  NamePattern inputs;
};

using FeedRequest = std::variant<PortFeed, PatternFeed>;

// Refuses an output that cannot suit its input, and an input that is fed twice.
std::vector<Feed> resolve_feeds(std::span<const FeedRequest> requests, const Ports& outputs,
                                const Ports& inputs);

}  // namespace nnlap
