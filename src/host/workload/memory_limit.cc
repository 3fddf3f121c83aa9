#include "host/workload/memory_limit.h"

#include "core/base/error.h"

namespace nnlap {

MemoryLimit::MemoryLimit(std::optional<std::int64_t> given_kb, const DeviceInfo& device)
    : kb_(given_kb), given_(given_kb.has_value()) {
  // Android begins to end applications well before the last of it is gone.
  if (!given_ && device.free_memory_kb > 0) kb_ = device.free_memory_kb * 3 / 4;
}

void MemoryLimit::require_room_for(std::int64_t worker_kb) const {
  if (!given_ || holds(worker_kb)) return;
  throw engine_error("it needs {} MB of memory, and --memory-limit allows {} MB",
                     (worker_kb + 1023) / 1024, *kb_ / 1024)
      .with_hint("raise the limit, or try another backend with -b");
}

}  // namespace nnlap
