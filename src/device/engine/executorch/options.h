#pragma once

#include <memory>

#include "core/plan/backend_spec.h"
#include "device/engine/executorch/api.h"

namespace nnlap::executorch {

// Refuses an unknown `set.` key or value.
EtOptions options_of(const BackendSpec& spec);

std::map<std::string, std::string> describe(const EtOptions& options);

// Puts the options into effect, and returns them as ExecuTorch then has them. They hold for the
// whole process, and a loaded method points into the pool of threads. So while the result lives,
// other options are refused.
std::shared_ptr<const EtOptions> apply(const Api& api, const EtOptions& wanted);

}  // namespace nnlap::executorch
