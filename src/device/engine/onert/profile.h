#pragma once

#include "core/plan/kernel_profile.h"

namespace nnlap::onert {

// onert writes its trace as a session closes, but keeps the end of it in a buffer until the process
// exits. This many more runs push the earlier ones out.
std::size_t runs_to_flush_trace(std::size_t operator_count);

// Reads `runs` of that trace, after the first `warmup_runs`.
KernelProfile read_profile(const std::string& path, std::size_t warmup_runs, std::size_t runs);

}  // namespace nnlap::onert
