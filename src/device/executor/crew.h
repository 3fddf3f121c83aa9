#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "device/executor/roster.h"

namespace nnlap {

// The parallel executor's lasting threads, one for each lane of a roster but the first.
//
// A lane that has CPUs of its own spins for a while before it sleeps, since waking costs tens of
// microseconds. It does not spin while a segment that has every core is running.
class Crew {
 public:
  // The roster must outlive this object.
  Crew(const Roster& roster, std::function<void(std::size_t)> run_segment);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  // Runs every segment once, and returns when all lanes are idle. After an error no further
  // segment begins, and the first is thrown here.
  void run();

 private:
  // How far one lane has come: a step as each run begins, and one after each of its segments.
  struct alignas(128) Progress {
    std::atomic<std::uint64_t> steps{0};
    std::atomic<int> sleepers{0};
    std::mutex mutex;
    std::condition_variable advanced;
  };

  std::uint64_t steps_after(std::size_t lane, std::uint64_t run, std::size_t segments) const;
  void advance(std::size_t lane, std::uint64_t steps);
  void await(std::size_t lane, std::uint64_t steps);
  void dismiss();
  void serve(std::size_t lane);
  void work_through_queue(std::size_t lane, std::uint64_t run);

  const Roster* roster_;
  std::function<void(std::size_t)> run_segment_;
  std::vector<Progress> progress_;
  std::uint64_t runs_ = 0;
  std::atomic<bool> may_spin_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> closing_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace nnlap
