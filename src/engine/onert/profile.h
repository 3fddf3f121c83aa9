#pragma once

#include "plan/kernel_profile.h"

namespace nnlap::onert {

// Reads the Chrome trace that a session writes as it closes, without its first `warmup_runs`.
KernelProfile read_profile(const std::string& path, std::size_t warmup_runs);

}  // namespace nnlap::onert
