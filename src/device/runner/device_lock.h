#pragma once

#include "core/base/file.h"

namespace nnlap {

// Lets one runner at a time measure on a device, whoever started it. The kernel releases it when
// the runner and its workers are gone. NNLAP_LOCK names another file to lock.
class DeviceLock {
 public:
  // False while another runner holds the lock. If the file cannot be made, nothing is locked.
  bool try_to_take();

 private:
  FileDescriptor file_;
};

}  // namespace nnlap
