#pragma once

#include <cstdint>
#include <optional>

namespace nnlap {

// This process's memory at one moment. The peak and the faults count from its start.
struct MemoryUse {
  std::int64_t rss_kb = 0;
  std::int64_t peak_rss_kb = 0;
  std::optional<std::int64_t> pss_kb;  // Kernels before 4.14 have no cheap way to tell.
  std::int64_t minor_faults = 0;
  std::int64_t major_faults = 0;
};

// Walks the page tables, which takes about 10 µs a resident MB.
MemoryUse read_memory_use();

// Quick, but without PSS, and from counters that may lag by some pages.
MemoryUse glance_at_memory_use();

// What new processes could take without swapping, within this process's control groups. 0 if the
// kernel does not say.
std::int64_t read_free_memory_kb();

// How many processes the kernel has killed for want of memory since it started.
std::int64_t count_out_of_memory_kills();

}  // namespace nnlap
