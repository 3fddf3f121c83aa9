#pragma once

#include "plan/kernel_profile.h"

namespace nnlap::ort {

// Reads the file that SessionEndProfiling names, without its first `warmup_runs`.
KernelProfile read_profile(const std::string& path, std::size_t warmup_runs);

}  // namespace nnlap::ort
