#pragma once

#include <optional>

#include "core/base/error.h"
#include "core/system/cpu_set.h"

// A phone pauses its big cores while it is idle or hot. Its kernel then leaves them out of what
// sched_getaffinity tells, refuses to pin a thread to them alone, and moves away the threads that
// were so pinned. Some kernels also drop them from each thread's stored mask until they wake.
namespace nnlap {

bool cores_can_pause();

// These two count paused cores in, and give nothing where cores cannot pause.
std::optional<CpuSet> online_cpus();
std::optional<CpuSet> stored_mask(int thread);

// How many of `cpus` a thread could run on at this moment.
std::size_t count_awake(const CpuSet& cpus);

// Keeps the device busy until `count` of `cpus` are awake. False if 2 s are not enough.
[[nodiscard]] bool wake(const CpuSet& cpus, std::size_t count);

Error refusal_to_pin(const CpuSet& cpus);

}  // namespace nnlap
