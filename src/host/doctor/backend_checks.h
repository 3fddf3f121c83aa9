#pragma once

#include <span>

#include "host/doctor/checklist.h"

namespace nnlap {

// Runs the built-in model on each of `named` or, if there are none, on every backend. One that the
// device lacks is absent, unless it was named.
void check_backends(Checklist& list, Runner& runner, std::span<const BackendSpec> named);

}  // namespace nnlap
