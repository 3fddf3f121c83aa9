#pragma once

#include <array>
#include <optional>

#include "core/system/cpu_set.h"

// onert's float convolutions, among others, ignore NUM_THREADS: they share one pool for the whole
// process, with a thread for each of the machine's CPUs. So a run claims as many CPUs as it was
// given threads. Its caller stays on those, and onert's threads on those of all the runs under way.
namespace nnlap::onert {

// Some of the CPUs in `range` that the calling thread may use, for as long as this lives. It takes
// those that no other claim has, so that streams and lanes keep apart; then the strongest, on
// separate cores; then the one that the calling thread is on. If too few are free, it shares the
// whole range.
class CpuClaim {
 public:
  CpuClaim(const CpuSet& range, int count);
  CpuClaim(const CpuClaim&) = delete;
  CpuClaim& operator=(const CpuClaim&) = delete;
  ~CpuClaim();

 private:
  CpuSet cpus_;
  std::optional<PinScope> pin_;
};

// Around a call in which onert may start or end threads. A thread takes the name of the one that
// starts it, so under a name of ours onert's are told from those of an app or of another engine.
class ThreadCensus {
 public:
  ThreadCensus();
  ThreadCensus(const ThreadCensus&) = delete;
  ThreadCensus& operator=(const ThreadCensus&) = delete;
  ~ThreadCensus();

  // If there are none, a run needs no claim.
  static bool found_any();

 private:
  std::array<char, 16> own_name_{};
};

}  // namespace nnlap::onert
