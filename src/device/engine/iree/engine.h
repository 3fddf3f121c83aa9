#pragma once

#include "device/engine/session.h"

namespace nnlap::iree {

// IREE's runtime. Its wheel has no C library, so this loads Python into the process. `file` is
// an interpreter, or a file in the environment of one.
std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file);

}  // namespace nnlap::iree
