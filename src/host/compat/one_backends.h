#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/compat/one_settings.h"
#include "host/request/request.h"

namespace nnlap::compat {

// What BACKENDS and OP_BACKEND_* come to. Each mapping is announced on stderr.
struct OneBackends {
  std::vector<BackendSpec> listed;   // Those that are there.
  std::optional<BackendSpec> usual;  // For the operators that no rule places.
  std::vector<PlaceRule> rules;
  std::string names;  // BACKENDS, but with no accelerator's name for what ran on the CPU.
};

// With no BACKENDS, it takes the one named `otherwise`, or the model's home if that is empty.
OneBackends choose_one_backends(const OneSettings& settings, const RunRequest& request,
                                const Workload& workload, const std::string& otherwise);

}  // namespace nnlap::compat
