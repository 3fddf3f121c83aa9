#include "host/measure/timer.h"

#include <algorithm>
#include <limits>

#include "core/base/interrupt.h"
#include "host/measure/timing.h"

namespace nnlap {
namespace {

// Long enough that the pause between blocks is rare, short enough that Ctrl-C loses little.
constexpr Nanoseconds kBlockTime = 25 * kMillisecond;

// The pause between blocks empties branch predictors, which adds about 0.1 ms to the next run. That
// would show in the p99 of runs shorter than this, so for them that run is not timed.
constexpr Nanoseconds kShortRun = 5 * kMillisecond;

constexpr Nanoseconds kWarmupWindow = 50 * kMillisecond;
constexpr Nanoseconds kMostWarmupTime = 2 * kSecond;
constexpr double kStillSpeedingUp = 0.98;

constexpr Nanoseconds kMostTime = 10 * kSecond;
constexpr std::int64_t kMostRuns = 1'000'000;
constexpr std::int64_t kMostRunsByTime = 20'000'000;  // Every run's time is kept.
constexpr Nanoseconds kBetweenLooks = 200 * kMillisecond;

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

double ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Timer::Timer(BlockSource source, TimingRequest request, RunPattern pattern, Observer& observer)
    : source_(std::move(source)),
      request_(std::move(request)),
      pattern_(pattern),
      observer_(&observer) {}

std::int64_t Timer::warm_up(Nanoseconds first_run, bool briefly) {
  std::int64_t runs = 0;
  if (const auto wanted = request_.warmup) {
    while (runs < *wanted) {
      observer_->on_progress("warming up", ratio(runs, *wanted));
      runs += std::ssize(run_block(*wanted - runs, runs == 0, false).times);
    }
    return runs;
  }
  if (const auto wanted = request_.warmup_time) {
    for (const Nanoseconds end = source_.clock() + *wanted; source_.clock() < end;)
      runs += std::ssize(run_block(kUnlimited, runs == 0, false).times);
    return runs;
  }
  if (first_run > kMostWarmupTime) return 0;
  if (briefly) return std::ssize(run_block(kUnlimited, true, false).times);

  const Nanoseconds start = source_.clock();
  double previous = std::numeric_limits<double>::infinity();
  while (source_.clock() - start < kMostWarmupTime) {
    observer_->on_progress("warming up", std::nullopt);
    std::vector<double> window;
    for (const Nanoseconds opened = source_.clock(); source_.clock() - opened < kWarmupWindow;) {
      const protocol::Block block = run_block(kUnlimited, runs == 0, false);
      window.insert(window.end(), block.times.begin(), block.times.end());
      runs += std::ssize(block.times);
    }
    const double median = quantile(window, 0.5);
    if (median > previous * kStillSpeedingUp) break;
    previous = median;
  }
  return runs;
}

TimedBlocks Timer::measure() {
  TimedBlocks timed;
  const Nanoseconds start = source_.clock();
  Nanoseconds next_look = kBetweenLooks;
  std::int64_t runs = 0;
  std::optional<StopReason> stop;
  while (!stop) {
    observer_->on_progress("measuring", fraction_done(runs, timed.elapsed));
    try {
      timed.blocks.push_back(run_block(request_.runs.value_or(kUnlimited) - runs, runs == 0, true));
    } catch (const Interrupted&) {
      return timed;
    }
    runs += std::ssize(timed.blocks.back().times);
    timed.elapsed = source_.clock() - start;
    stop = fixed_stop(runs, timed.elapsed);
    if (request_.is_last &&
        std::ranges::any_of(timed.blocks.back().times, std::ref(request_.is_last)))
      stop = StopReason::kRuns;
    if (automatic() && (stop || timed.elapsed >= next_look)) {
      if (is_steady(timed.blocks, pattern_.samples)) stop = StopReason::kSteady;
      next_look = timed.elapsed + kBetweenLooks;
    }
  }
  timed.stop_reason = *stop;
  return timed;
}

protocol::Block Timer::run_block(std::int64_t most_runs, bool restart, bool timed) {
  const Nanoseconds duration = timed ? pattern_.timed_block(kBlockTime) : kBlockTime;
  protocol::Block block =
      source_.run({.most_runs = std::min(most_runs, pattern_.most_runs()),
                   .duration = std::min(duration, request_.time.value_or(duration)),
                   .restart = restart,
                   .probe_core = timed && pattern_.probe_core,
                   .lead_in = timed && !pattern_.paced && latest_run_ && *latest_run_ < kShortRun,
                   .stage = timed ? Mark::kTimed : Mark::kWarmup});
  latest_run_ = block.times.back();
  return block;
}

std::optional<StopReason> Timer::fixed_stop(std::int64_t runs, Nanoseconds elapsed) const {
  if (request_.runs && runs >= *request_.runs) return StopReason::kRuns;
  if (request_.time && elapsed >= *request_.time) return StopReason::kTime;
  if (automatic() && (elapsed >= kMostTime || runs >= kMostRuns)) return StopReason::kLimit;
  if (!request_.runs && runs >= kMostRunsByTime) return StopReason::kLimit;
  return std::nullopt;
}

double Timer::fraction_done(std::int64_t runs, Nanoseconds elapsed) const {
  if (automatic()) return ratio(elapsed, kMostTime);
  return std::max(ratio(runs, request_.runs.value_or(kUnlimited)),
                  ratio(elapsed, request_.time.value_or(kUnlimited)));
}

}  // namespace nnlap
