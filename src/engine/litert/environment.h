#pragma once

#include <optional>

#include "base/handle.h"
#include "engine/litert/api.h"
#include "plan/backend_spec.h"
#include "system/adapters.h"

namespace nnlap::litert {

// With the variant's accelerator, and the CPU's for what that leaves. Throws if it is missing.
Handle<Environment> make_environment(const Api& api, const BackendSpec& spec);

std::optional<Adapter> adapter_of(const Api& api, Environment* environment,
                                  const BackendSpec& spec);

}  // namespace nnlap::litert
