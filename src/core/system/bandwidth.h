#pragma once

#include <cstddef>

namespace nnlap {

// The bytes a second that this many threads read from main memory, on the CPUs that the process
// may use. It holds `bytes` meanwhile, which must be several times the largest cache.
double measure_read_bandwidth(int threads, std::size_t bytes);

}  // namespace nnlap
