#pragma once

#include <array>
#include <cstdint>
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

// Finds the threads that a session's calls into onert start. A thread takes the name of the one
// that starts it, so under a name of ours onert's are told from those of an app or of another
// engine. It takes that one's CPUs too, so the slow listing can wait until a claim has other CPUs.
class ThreadCensus {
 public:
  // Around a call in which onert may start or end threads.
  class Watch {
   public:
    explicit Watch(ThreadCensus& census);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    ThreadCensus* census_;
    std::array<char, 16> own_name_{};
  };

  // Lists the threads, unless any session has done so since this one's latest watch.
  void catch_up();

  // If onert is known to have no threads, a run needs no claim.
  static bool may_be_any();

 private:
  std::optional<std::uint64_t> unlisted_;  // The number of that watch.
};

}  // namespace nnlap::onert
