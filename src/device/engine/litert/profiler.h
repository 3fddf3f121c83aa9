#pragma once

#include "core/plan/kernel_profile.h"
#include "device/engine/litert/api.h"

namespace nnlap::litert {

// The model must have been compiled with profiling on. Starting forgets the runs before.
void start_profiler(const SharedLibrary& library, CompiledModel* compiled);

KernelProfile read_profiler(const SharedLibrary& library, CompiledModel* compiled,
                            std::string_view variant);

}  // namespace nnlap::litert
