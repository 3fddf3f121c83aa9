#pragma once

#include "core/protocol/messages.h"
#include "host/inputs/input_set.h"

namespace nnlap {

// Inputs in files that workers can read. A tensor that several samples hold is there once.
class SharedInputs {
 public:
  explicit SharedInputs(const InputSet& inputs);

  const protocol::SetInputs& message() const { return message_; }

  // The most bytes of inputs that one session's worker has in memory.
  std::int64_t bytes() const { return static_cast<std::int64_t>(message_.catalog.window_bytes()); }

 private:
  MemoryFile spill_{"nnlap-inputs"};
  protocol::SetInputs message_;
};

}  // namespace nnlap
