#include "core/trace/buffer.h"

#include <sys/mman.h>

#include <algorithm>

#include "core/base/error.h"

namespace nnlap {

TraceBuffer::TraceBuffer(std::size_t capacity) : capacity_(capacity) {
  if (capacity == 0) return;
  const std::size_t size = sizeof(Header) + (capacity * sizeof(TraceEvent));
  void* const memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw errno_error(Fault::kEngine, "cannot allocate the trace's buffer");
  shared_.reset(new (memory) Header{}, [size](Header* header) { munmap(header, size); });
}

TraceChunk TraceBuffer::take() {
  if (!is_on()) return {};
  const std::size_t offered = shared_->offered.exchange(0);
  const std::size_t kept = std::min(offered, capacity_);
  return {{events(), events() + kept}, static_cast<std::int64_t>(offered - kept), now()};
}

}  // namespace nnlap
