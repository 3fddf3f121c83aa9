#pragma once

#include <optional>

#include "core/base/handle.h"
#include "core/plan/backend_spec.h"
#include "core/system/adapters.h"
#include "device/engine/litert/api.h"

namespace nnlap::litert {

// An environment with the variant's accelerator, and the CPU's for the operators that are left.
// Throws if the accelerator is missing.
Handle<Environment> make_environment(const Api& api, const BackendSpec& spec);

std::optional<Adapter> adapter_of(const Api& api, Environment* environment,
                                  const BackendSpec& spec);

// The type in which the backend computes floats; nothing if they keep the model's.
std::optional<ElementType> float_type_of(const Api& api, const BackendSpec& spec);

}  // namespace nnlap::litert
