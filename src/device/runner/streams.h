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
  // `is_pipeline`: the sessions are the slots of one.
  ConcurrentStreams(std::span<Stream> streams, bool is_pipeline);
  ConcurrentStreams(const ConcurrentStreams&) = delete;
  ConcurrentStreams& operator=(const ConcurrentStreams&) = delete;
  ~ConcurrentStreams();

  // The streams share out the runs, rounded up. The throughput counts every run, timed or not, up
  // to when the last stream finishes: one stream's own rate would leave out its waits for a CPU.
  // A pipeline's is taken once it is full, since it fills only once in an application.
  protocol::Block run_block(const protocol::RunBlock& request);

 private:
  struct Outcome {
    protocol::Block block;
    std::int64_t untimed_runs = 0;
    Nanoseconds finished = 0;    // When the stream's timed runs ended.
    Nanoseconds last_start = 0;  // When its last untimed run began.
    Nanoseconds last_end = 0;
    std::exception_ptr failure;
    // In a pipeline: when the lead-in's result came, and how many came from then until the last
    // timed one, in all the streams.
    Nanoseconds led_in = 0;
    std::uint64_t results = 0;
  };

  void run_share(std::size_t index);
  void run_in_pipeline(Stream& stream, Outcome& outcome) const;
  double rate_once_full() const;

  std::span<Stream> streams_;
  bool is_pipeline_;
  std::vector<Outcome> outcomes_;
  protocol::RunBlock share_;
  std::atomic<std::size_t> unfinished_;
  bool closing_ = false;
  std::barrier<> meeting_;  // Before and after each block.
  std::vector<std::jthread> threads_;
};

}  // namespace nnlap
