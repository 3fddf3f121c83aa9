#pragma once

#include <span>
#include <string>

#include "core/model/model.h"

namespace nnlap {

// Makes ordinary inputs of the signature's optional ones that have one of `names`. They follow the
// others in the file's order, so no position changes. A default is then no longer a constant.
void take_optional_inputs(Model& model, Signature& signature, std::span<const std::string> names);

}  // namespace nnlap
