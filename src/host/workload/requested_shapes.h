#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "host/request/request.h"

namespace nnlap {

// A request's shapes, resolved against one model.
struct RequestedShapes {
  std::vector<ShapeSetting> settings;       // One for each point of a sweep; never empty.
  std::optional<InputShapes> reshape_from;  // What to prepare with, if the request reshapes.
};

// Where the request says nothing about the inputs, a plan that was made for the model with this
// hash and signature supplies the shapes.
RequestedShapes resolve_shapes(const RunRequest& request, const Ports& inputs,
                               std::string_view model_hash, std::string_view signature);

}  // namespace nnlap
