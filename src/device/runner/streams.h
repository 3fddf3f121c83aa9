#pragma once

#include <atomic>
#include <barrier>
#include <exception>
#include <thread>

#include "device/runner/loop.h"

namespace nnlap {

// Runs several sessions at once, each on a lasting thread; the first on the caller's. Each keeps
// running, untimed, until the last has finished, so that every timed run meets the full load.
class ConcurrentStreams {
 public:
  explicit ConcurrentStreams(std::span<Stream> streams);
  ConcurrentStreams(const ConcurrentStreams&) = delete;
  ConcurrentStreams& operator=(const ConcurrentStreams&) = delete;
  ~ConcurrentStreams();

  // The streams share out the runs, rounded up. The throughput counts every run, timed or not, up
  // to when the last stream finishes: one stream's own rate would leave out its waits for a CPU.
  protocol::Block run_block(const protocol::RunBlock& request);

 private:
  struct Outcome {
    protocol::Block block;
    std::int64_t untimed_runs = 0;
    Nanoseconds finished = 0;    // When the stream's timed runs ended.
    Nanoseconds last_start = 0;  // When its last untimed run began.
    Nanoseconds last_end = 0;
    std::exception_ptr failure;
  };

  void run_share(std::size_t index);

  std::span<Stream> streams_;
  std::vector<Outcome> outcomes_;
  protocol::RunBlock share_;
  std::atomic<std::size_t> unfinished_;
  bool closing_ = false;
  std::barrier<> meeting_;  // Before and after each block.
  std::vector<std::jthread> threads_;
};

}  // namespace nnlap
