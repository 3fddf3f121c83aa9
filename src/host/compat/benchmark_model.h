#pragma once

#include "host/compat/flags.h"

namespace nnlap::compat {

// Stands in for TensorFlow Lite's benchmark_model.
void run_benchmark_model(const Call& call);

}  // namespace nnlap::compat
