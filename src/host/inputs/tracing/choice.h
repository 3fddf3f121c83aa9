#pragma once

#include <span>
#include <vector>

#include "host/inputs/tracing/wishes.h"

namespace nnlap::tracing {

struct Choice {
  InputRole role;
  bool follows_shapes = false;  // At other shapes, the role may have other values or tables.
};

// What each input is for. The graph decides, and a name only where the graph leaves a choice.
std::vector<Choice> choose_roles(const Survey& survey, std::span<const TensorSpec> inputs,
                                 std::size_t attempt);

}  // namespace nnlap::tracing
