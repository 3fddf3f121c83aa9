#pragma once

#include "core/plan/backend_spec.h"
#include "host/compat/flags.h"

// The flags of benchmark_model that choose how a model is run, and those that nnlap has no use for.

namespace nnlap::compat {

inline constexpr const char* kWeightCacheKey = "weight_cache_file_path";

BackendSpec read_tflite_backend(Flags& flags);

// Call after all others are taken. Refuses a flag of the tool's that asks for something, and warns,
// as the tool does, of those that it does not know.
void finish_tflite_flags(Flags& flags);

}  // namespace nnlap::compat
