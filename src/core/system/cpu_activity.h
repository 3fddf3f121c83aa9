#pragma once

#include "core/base/clock.h"
#include "core/system/cpu_set.h"

namespace nnlap {

// Running totals of how some CPUs have spent their time. Only differences mean anything, and the
// kernel counts in steps of 10 ms.
struct CpuActivity {
  Nanoseconds total = 0;
  Nanoseconds busy = 0;    // On any process, this one included.
  Nanoseconds stolen = 0;  // Wanted, but given by the hypervisor to another guest.
  Nanoseconds own = 0;     // On this process.

  CpuActivity operator-(const CpuActivity& earlier) const {
    return {total - earlier.total, busy - earlier.busy, stolen - earlier.stolen, own - earlier.own};
  }
};

CpuActivity read_cpu_activity(const CpuSet& cpus);

}  // namespace nnlap
