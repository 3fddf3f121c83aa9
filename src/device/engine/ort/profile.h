#pragma once

#include "core/plan/kernel_profile.h"

namespace nnlap::ort {

// Reads the file that SessionEndProfiling names, without its first `warmup_runs`.
KernelProfile read_profile(const std::string& path, std::size_t warmup_runs);

// An accelerator's nodes only queue their work, so their times mean nothing. This gives all of them
// one kernel, with what the CPU's nodes leave of each run.
void merge_accelerated(KernelProfile& profile, const std::string& provider);

}  // namespace nnlap::ort
