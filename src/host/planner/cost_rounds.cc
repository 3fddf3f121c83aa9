#include "host/planner/cost_rounds.h"

#include <cmath>

#include "host/measure/diagnosis.h"
#include "host/measure/segment_times.h"

namespace nnlap {
namespace {

constexpr Nanoseconds kCostRoundTime = 5 * kMillisecond;
constexpr std::int64_t kMostCostRoundRuns = 64;
constexpr std::int64_t kLeastGoodRounds = 3;
constexpr std::int64_t kMostCostRounds = 16;
constexpr std::int64_t kPatienceForGoodRounds = 2;  // Times the usual time.

// A candidate is far behind if its quickest round took the first multiple of the yardstick's, or,
// after the least number of rounds, the second.
constexpr double kFarBehindAtOnce = 2.5;
constexpr double kFarBehind = 1.4;

struct RoundPair {
  const protocol::Block* own;
  const protocol::Block* yardstick;

  bool is_disturbed() const {
    return own->throttled || own->core_shared || yardstick->throttled || yardstick->core_shared;
  }
};

// Where memory kept the two apart, their turns are paired in order all the same.
std::vector<RoundPair> all_rounds(const Samples& samples) {
  std::vector<RoundPair> pairs;
  const std::vector<protocol::Block>& yardstick = samples.series.front().blocks;
  for (const protocol::Block& own : samples.series.back().blocks)
    pairs.push_back({&own, &yardstick[pairs.size() % yardstick.size()]});
  return pairs;
}

std::vector<RoundPair> good_rounds(const Samples& samples) {
  std::vector<RoundPair> pairs = all_rounds(samples);
  std::erase_if(pairs, std::mem_fn(&RoundPair::is_disturbed));
  return pairs;
}

double shortest_period(const Series& series) {
  return 1 / std::ranges::max(series.blocks, {}, &protocol::Block::throughput).throughput;
}

}  // namespace

// Beside a yardstick, each turn's lead-in run warms a candidate enough to tell its rank.
WarmUp CostRounds::warm_up(std::size_t /*candidate*/) const {
  return has_yardstick_ ? WarmUp{.runs = 0} : WarmUp{.briefly = true};
}

std::optional<Turn> CostRounds::turn(const Samples& /*samples*/, std::size_t /*index*/,
                                     const Candidate& candidate) const {
  // A throughput counts parts of runs at its edges, so it needs a longer block.
  if (candidate.scenario.streams)
    return Turn{kMostCostRoundRuns * kMostCostRoundRuns, 4 * kCostRoundTime};
  if (candidate.order.steps > 0) return Turn{candidate.order.steps};
  return Turn{kMostCostRoundRuns, kCostRoundTime};
}

bool CostRounds::is_far_behind(const Samples& samples) const {
  const Series& own = samples.series.back();
  if (!has_yardstick_ || own.blocks.size() < 2 || samples.series.front().blocks.empty())
    return false;
  return shortest_period(own) / shortest_period(samples.series.front()) >
         (std::ssize(own.blocks) < kLeastRounds ? kFarBehindAtOnce : kFarBehind);
}

bool CostRounds::ends_group(const Samples& samples, const Group& group) {
  if (samples.series.front().error || samples.series.back().error) return true;
  if (group.rounds >= kMostCostRounds || is_far_behind(samples)) return true;
  if (group.rounds < kLeastRounds || group.time < time_) return false;
  return group.time >= kPatienceForGoodRounds * time_ ||
         std::ssize(good_rounds(samples)) >= kLeastGoodRounds;
}

std::optional<StopReason> CostRounds::ends_sampling(const Samples& samples) const {
  return is_far_behind(samples) ? StopReason::kDropped : StopReason::kLimit;
}

CostRecord cost_of_last(const Samples& samples, const Candidate& candidate,
                        const DeviceInfo& device) {
  std::vector<RoundPair> rounds = good_rounds(samples);
  const bool too_few =
      std::ssize(rounds) < std::min(kLeastGoodRounds, std::ssize(samples.series.back().blocks));
  if (too_few) rounds = all_rounds(samples);
  Notices load;
  diagnose_load(samples.activity, device, load);

  const bool in_streams = candidate.scenario.streams.has_value();
  std::vector<double> yardstick_times;
  for (const RoundPair& round : rounds)
    yardstick_times.push_back(times_of(*round.yardstick, in_streams).time);
  CostRecord record{.yardstick_time = median_of(yardstick_times),
                    .disturbed = too_few || load.has(WarningCode::kBusy)};
  // Each round is scaled to what it would have been had the yardstick taken its usual time.
  std::vector<double> times;
  std::vector<SegmentSpan> spans = samples.series.back().segment_spans;
  for (const RoundPair& round : rounds) {
    const double factor = record.yardstick_time / yardstick_times[times.size()];
    times.push_back(factor * times_of(*round.own, in_streams).time);
    const auto scale = [&](Nanoseconds time) {
      return std::llround(factor * static_cast<double>(time));
    };
    for (const SegmentSpan& span : round.own->segments)
      spans.push_back({scale(span.ready), scale(span.start), scale(span.end)});
  }
  record.time = median_of(times);
  if (!spans.empty()) record.segments = median_segment_times(spans, candidate.plan.segments.size());
  return record;
}

}  // namespace nnlap
