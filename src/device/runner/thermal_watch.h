#pragma once

#include "core/protocol/messages.h"

namespace nnlap {

// Adds the word of Android's thermal service to timed blocks, since a retail phone hides the
// kernel's from its shell. Asking runs a program, so only the supervisor may ask, between blocks.
class ThermalWatch {
 public:
  // Returns whether the reply to `request` must go to `after`.
  bool before(const protocol::Message& request);
  void after(protocol::Message& reply);

 private:
  // An answer stands for a second.
  const android::ThermalReport& report();

  std::optional<Nanoseconds> asked_at_;
  android::ThermalReport report_;
  bool was_throttling_ = false;
  bool wants_temperature_ = false;
};

}  // namespace nnlap
