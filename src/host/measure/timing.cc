#include "host/measure/timing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/stats/series.h"

namespace nnlap {
namespace {

using Blocks = std::span<const protocol::Block>;

// No more is asked of one process than reruns differ by anyway.
constexpr double kSteadyReach = 0.02;
constexpr Nanoseconds kLeastTime = kSecond;
constexpr Nanoseconds kLeastSteadyTime = 500 * kMillisecond;  // Of the runs that are kept.
constexpr std::size_t kPlentyOfRuns = 100'000;  // For a tiny model, this stands in for any time.
constexpr std::size_t kLeastRuns = 10;

// The probe misses some of the blocks within a shared stretch, so short blocks beside a shared one
// count as shared too.
constexpr Nanoseconds kShortBlock = 100 * kMillisecond;

// Where much was shared, the blocks that seem not to be may be the probe's misses. They are trusted
// only if they are within this of the quickest blocks.
constexpr double kAsQuickAsAny = 1.08;
constexpr double kQuickestBlocks = 0.05;

// Runs are set aside only if they were slower by more than this, and this much remains.
constexpr double kSlowedByNeighbour = 1.02;
constexpr Nanoseconds kLeastKeptTime = 200 * kMillisecond;

// Memory layout and the like differ between two processes for their whole lives, which no single
// run can see. docs/benchmarks.md shows how well this allowance covers it.
constexpr double kRerunAllowance = 0.02;

struct Runs {
  std::vector<double> times;
  std::vector<std::uint32_t> samples;
  Nanoseconds cpu_time = 0;
  std::vector<std::pair<std::int64_t, std::int64_t>> throttled;

  double total() const { return std::reduce(times.begin(), times.end()); }
  std::vector<Nanoseconds> whole_times() const { return {times.begin(), times.end()}; }
  bool amount_to(Nanoseconds time) const {
    return times.size() >= kPlentyOfRuns ||
           (times.size() >= kLeastRuns && total() >= static_cast<double>(time));
  }
};

bool is_suspect(Blocks blocks, std::size_t i) {
  if (blocks[i].core_shared) return true;
  return blocks[i].times.front() < kShortBlock &&
         ((i > 0 && blocks[i - 1].core_shared) ||
          (i + 1 < blocks.size() && blocks[i + 1].core_shared));
}

Runs gather(Blocks blocks, std::optional<bool> suspect = std::nullopt) {
  Runs runs;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (suspect && is_suspect(blocks, i) != *suspect) continue;
    const protocol::Block& block = blocks[i];
    const std::int64_t first = std::ssize(runs.times);
    runs.times.insert(runs.times.end(), block.times.begin(), block.times.end());
    runs.samples.insert(runs.samples.end(), block.samples.begin(), block.samples.end());
    if (block.throttled) {
      if (runs.throttled.empty() || runs.throttled.back().second + 1 != first)
        runs.throttled.emplace_back(first, first);
      runs.throttled.back().second = std::ssize(runs.times) - 1;
    }
    runs.cpu_time += block.cpu_time;
  }
  return runs;
}

// The probe's word is not enough to drop a run: the times must show the harm too.
bool was_slowed(const Runs& shared, const Runs& alone) {
  return !shared.times.empty() && alone.amount_to(kLeastKeptTime) &&
         median_of(shared.times) > kSlowedByNeighbour * median_of(alone.times);
}

double shared_fraction(Blocks blocks) {
  std::size_t shared = 0;
  std::size_t all = 0;
  for (const protocol::Block& block : blocks) {
    all += block.times.size();
    shared += block.core_shared ? block.times.size() : 0;
  }
  return static_cast<double>(shared) / static_cast<double>(all);
}

bool was_seen_quicker(Blocks blocks, double median) {
  if (shared_fraction(blocks) <= kMostlyShared) return false;
  std::vector<double> medians;
  for (const protocol::Block& block : blocks)
    medians.push_back(median_of(std::vector<double>(block.times.begin(), block.times.end())));
  return median > kAsQuickAsAny * quantile(medians, kQuickestBlocks);
}

SequenceTimes sequence_times(std::span<const double> times, const TimingOptions& options) {
  SequenceTimes sequence{.steps = options.steps, .grows = options.grows};
  const auto steps = static_cast<std::size_t>(options.steps);
  for (std::size_t step = 0; step < std::min(steps, times.size()); ++step) {
    std::vector<double> at_step;
    for (std::size_t i = step; i < times.size(); i += steps) at_step.push_back(times[i]);
    sequence.step_medians.push_back(quantile(at_step, 0.5));
  }
  return sequence;
}

}  // namespace

Interval allow_for_reruns(Interval within_run, double median) {
  const double allowance = kRerunAllowance * median;
  return {std::max(0.0, median - std::hypot(median - within_run.low, allowance)),
          median + std::hypot(within_run.high - median, allowance)};
}

bool is_steady(Blocks blocks, std::size_t samples) {
  const Runs alone = gather(blocks, false);
  if (!alone.amount_to(kLeastKeptTime)) return false;
  const Runs all = gather(blocks);
  const Runs& kept = was_slowed(gather(blocks, true), alone) ? alone : all;
  if (!all.amount_to(kLeastTime) || !kept.amount_to(kLeastSteadyTime)) return false;
  const double median = median_of(kept.times);
  if (was_seen_quicker(blocks, median)) return false;
  if (samples > 1 && costs_by_sample(kept.times, kept.samples).size() < samples) return false;
  const auto interval = series_median_interval(kept.times);
  return interval && interval->relative_reach(median) <= kSteadyReach;
}

Timing summarize_blocks(Blocks blocks, const TimingOptions& options) {
  Timing timing;
  const Runs all = gather(blocks);
  const Runs alone = gather(blocks, false);
  const Runs shared = gather(blocks, true);
  const bool slowed = was_slowed(shared, alone);
  const bool sets_aside = slowed && options.may_set_aside;
  const Runs& kept = sets_aside ? alone : all;
  if (sets_aside) {
    timing.set_aside = shared.whole_times();
    timing.set_aside_median = median_of(shared.times);
  } else if (slowed || !alone.amount_to(kLeastKeptTime) ||
             was_seen_quicker(blocks, median_of(all.times))) {
    timing.shared_core_fraction = shared_fraction(blocks);
  }

  timing.samples = kept.whole_times();
  timing.by_sample = costs_by_sample(kept.times, kept.samples);
  timing.throttled = kept.throttled;
  // An application meets the slow runs too, so they are left out of no figure of the tail.
  timing.summary = summarize(all.times);
  timing.median_of_all = timing.summary.median;
  timing.summary.n = std::ssize(kept.times);
  if (sets_aside) timing.summary.median = median_of(kept.times);
  timing.cpu_time = static_cast<double>(kept.cpu_time) / static_cast<double>(kept.times.size());
  timing.within_run_interval = series_median_interval(kept.times);
  if (timing.within_run_interval) {
    timing.median_interval = allow_for_reruns(*timing.within_run_interval, timing.summary.median);
    // A rerun may well have the core to itself.
    if (timing.shared_core_fraction > kMostlyShared) {
      timing.median_interval->low = std::min(timing.median_interval->low, timing.summary.min);
    }
  }
  if (!options.grows) timing.drift = series_drift(kept.times);
  if (options.steps > 0) timing.sequence = sequence_times(kept.times, options);
  return timing;
}

}  // namespace nnlap
