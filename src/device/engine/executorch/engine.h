#pragma once

#include "device/engine/session.h"

namespace nnlap::executorch {

// `file` is libexecutorch.so, with the wheel's other libraries and its pkgconfig folder beside it.
std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file);

}  // namespace nnlap::executorch
