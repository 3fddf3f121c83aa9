#pragma once

#include "host/compat/flags.h"

namespace nnlap::compat {

void run_llama_bench(const Call& call);

}  // namespace nnlap::compat
