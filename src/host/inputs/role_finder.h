#pragma once

#include "core/model/model.h"
#include "host/inputs/roles.h"

namespace nnlap {

// Follows the input through casts, reshapes and branches to its uses, and also goes by its name.
InputRole find_role(const Model& model, const Signature& signature, std::size_t input);

class RoleFinder {
 public:
  std::vector<InputRole> roles;  // By input.
};

}  // namespace nnlap
