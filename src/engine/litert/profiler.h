#pragma once

#include "engine/litert/api.h"
#include "plan/kernel_profile.h"

namespace nnlap::litert {

// Of a model that was compiled with profiling on. Starting forgets the runs before.
void start_profiler(const SharedLibrary& library, CompiledModel* compiled);

// If `delegating`, whatever the interpreter ran itself is a fallback.
KernelProfile read_profiler(const SharedLibrary& library, CompiledModel* compiled, bool delegating);

}  // namespace nnlap::litert
