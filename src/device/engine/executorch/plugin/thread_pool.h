#pragma once

#include <cstddef>
#include <cstdint>

// ExecuTorch's wheel exports these, and has no header for them.
namespace executorch::extension::threadpool {

class ThreadPool {
 public:
  std::size_t get_thread_count() const;
  bool _unsafe_reset_threadpool(std::uint32_t count);
};

ThreadPool* get_threadpool();

}  // namespace executorch::extension::threadpool
