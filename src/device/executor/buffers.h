#pragma once

#include <map>

#include "core/tensor/tensor.h"
#include "device/executor/roster.h"

namespace nnlap {

// Memory for the tensors that cross a plan's fixed links. Two share a buffer if the readers of one
// are sure to be finished before the other is written.
class SharedBuffers {
 public:
  SharedBuffers(const Plan& plan, const Roster& roster);

  // By the output that writes it.
  const std::map<Port, std::span<std::byte>>& memory() const { return memory_; }

 private:
  std::vector<AlignedBuffer> buffers_;
  std::map<Port, std::span<std::byte>> memory_;
};

}  // namespace nnlap
