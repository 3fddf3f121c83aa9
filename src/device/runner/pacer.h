#pragma once

#include "core/protocol/messages.h"

namespace nnlap {

// Holds runs to a rate, or apart by a delay. Its schedule carries on from block to block, but the
// pause between two blocks never makes a run late.
class Pacer {
 public:
  void begin_block(protocol::Pace pace);

  bool is_on() const { return pace_.period > 0 || pace_.delay > 0; }

  // Sleeps until the next run is due, and returns when that was.
  Nanoseconds wait();
  void run_ended(Nanoseconds end);

  // The time asleep since the block began.
  Nanoseconds slept() const { return slept_; }

 private:
  protocol::Pace pace_;
  Nanoseconds due_ = 0;
  Nanoseconds backlog_ = 0;
  Nanoseconds slept_ = 0;
};

}  // namespace nnlap
