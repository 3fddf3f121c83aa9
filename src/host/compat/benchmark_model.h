#pragma once

#include "host/compat/flags.h"

namespace nnlap::compat {

// TensorFlow Lite's.
void run_benchmark_model(const Call& call);

}  // namespace nnlap::compat
