#include "device/executor/crew.h"

#include <algorithm>

namespace nnlap {
namespace {

// Beyond this, being woken adds little to the wait.
constexpr Nanoseconds kLongestSpin = 3 * kMillisecond;
constexpr int kSpinsBetweenClockReads = 64;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

Crew::Crew(const Roster& roster, std::function<void(std::size_t)> run_segment)
    : roster_(&roster),
      run_segment_(std::move(run_segment)),
      progress_(roster.lanes.size()),
      may_spin_(roster.may_spin) {
  try {
    for (std::size_t lane = 1; lane < roster.lanes.size(); ++lane)
      threads_.emplace_back([this, lane] { serve(lane); });
  } catch (const std::system_error&) {
    dismiss();
    throw;
  }
}

Crew::~Crew() { dismiss(); }

void Crew::dismiss() {
  closing_ = true;
  advance(0, std::numeric_limits<std::uint64_t>::max());
}

void Crew::run() {
  const std::uint64_t run = runs_++;
  advance(0, steps_after(0, run, 0));
  work_through_queue(0, run);
  for (std::size_t lane = 1; lane < progress_.size(); ++lane)
    await(lane, steps_after(lane, run, roster_->lanes[lane].queue.size()));
  if (failed_) std::rethrow_exception(failure_);
}

std::uint64_t Crew::steps_after(std::size_t lane, std::uint64_t run, std::size_t segments) const {
  return (run * (roster_->lanes[lane].queue.size() + 1)) + 1 + segments;
}

void Crew::advance(std::size_t lane, std::uint64_t steps) {
  Progress& progress = progress_[lane];
  progress.steps = steps;
  if (progress.sleepers == 0) return;
  // Whoever has counted itself a sleeper is asleep once the mutex is free.
  progress.mutex.lock();
  progress.mutex.unlock();
  progress.advanced.notify_all();
}

void Crew::await(std::size_t lane, std::uint64_t steps) {
  Progress& progress = progress_[lane];
  const auto reached = [&] { return progress.steps >= steps; };
  if (reached()) return;
  for (const Nanoseconds start = now();
       may_spin_.load(std::memory_order_relaxed) && now() - start < kLongestSpin;) {
    for (int spin = 0; spin < kSpinsBetweenClockReads; ++spin, relax()) {
      if (reached()) return;
    }
  }
  std::unique_lock lock(progress.mutex);
  ++progress.sleepers;
  progress.advanced.wait(lock, reached);
  --progress.sleepers;
}

void Crew::serve(std::size_t lane) {
  const Roster::Lane& own = roster_->lanes[lane];
  if (!own.cpus.empty()) std::ignore = try_to_pin(own.cpus);
  const std::size_t first_wait = roster_->duties[own.queue.front()].finished_before.front();
  for (std::uint64_t run = 0;; ++run) {
    await(0, steps_after(0, run, first_wait));
    if (closing_) return;
    work_through_queue(lane, run);
  }
}

void Crew::work_through_queue(std::size_t lane, std::uint64_t run) {
  for (const std::size_t segment : roster_->lanes[lane].queue) {
    const Roster::Duty& duty = roster_->duties[segment];
    for (std::size_t other = 0; other < progress_.size(); ++other) {
      if (duty.finished_before[other] > 0)
        await(other, steps_after(other, run, duty.finished_before[other]));
    }
    if (duty.alone) may_spin_ = false;
    try {
      if (!failed_) run_segment_(segment);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    if (duty.alone) may_spin_ = roster_->may_spin;
    advance(lane, steps_after(lane, run, duty.turn + 1));
  }
}

}  // namespace nnlap
