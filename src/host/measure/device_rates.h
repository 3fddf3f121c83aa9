#pragma once

#include "host/result/profile.h"
#include "host/transport/runner.h"
#include "host/workload/memory_limit.h"

// What the device itself can do, on a backend's CPUs and with its number of threads. Each figure is
// measured in a worker of its own. Both functions throw if that has no room, or fails.
namespace nnlap {

// Of main memory, in bytes a second.
double measure_bandwidth(Runner& runner, const BackendSpec& backend, const MemoryLimit& limit);

Roofline measure_roofline(Runner& runner, const BackendSpec& backend, const MemoryLimit& limit);

}  // namespace nnlap
