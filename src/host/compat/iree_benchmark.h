#pragma once

#include "host/compat/flags.h"

namespace nnlap::compat {

void run_iree_benchmark(const Call& call);

}  // namespace nnlap::compat
