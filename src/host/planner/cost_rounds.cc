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

struct RoundPair {
  const protocol::Block* own;
  const protocol::Block* yardstick;

  bool is_disturbed() const {
    return own->throttled || own->core_shared || yardstick->throttled || yardstick->core_shared;
  }
};

// The rounds that a candidate shared with the yardstick.
std::vector<RoundPair> shared_rounds(const Samples& samples, std::size_t index) {
  const Series& own = samples.series[index];
  const Series& yardstick = samples.series.front();
  std::vector<RoundPair> pairs;
  for (std::size_t i = 0; i < own.blocks.size(); ++i) {
    const auto same = std::ranges::find(yardstick.rounds, own.rounds[i].round, &RoundId::round);
    if (same != yardstick.rounds.end())
      pairs.push_back({&own.blocks[i], &yardstick.blocks[same - yardstick.rounds.begin()]});
  }
  return pairs;
}

std::vector<RoundPair> good_rounds(const Samples& samples, std::size_t index) {
  std::vector<RoundPair> pairs = shared_rounds(samples, index);
  std::erase_if(pairs, std::mem_fn(&RoundPair::is_disturbed));
  return pairs;
}

// Where memory kept the two apart, their turns are paired in order.
std::vector<RoundPair> all_rounds(const Samples& samples, std::size_t index) {
  std::vector<RoundPair> pairs = shared_rounds(samples, index);
  if (!pairs.empty()) return pairs;
  const std::vector<protocol::Block>& yardstick = samples.series.front().blocks;
  for (const protocol::Block& own : samples.series[index].blocks)
    pairs.push_back({&own, &yardstick[pairs.size() % yardstick.size()]});
  return pairs;
}

}  // namespace

WarmUp CostRounds::warm_up(std::size_t /*candidate*/) const { return {.briefly = true}; }

std::optional<Turn> CostRounds::turn(const Samples& /*samples*/, std::size_t /*index*/,
                                     const Candidate& candidate) const {
  // A throughput counts parts of runs at its edges, so it needs a longer block.
  if (candidate.scenario.streams)
    return Turn{kMostCostRoundRuns * kMostCostRoundRuns, 4 * kCostRoundTime};
  return Turn{kMostCostRoundRuns, kCostRoundTime};
}

bool CostRounds::ends_group(const Samples& samples, const Group& group) {
  if (samples.series.front().error || group.rounds >= kMostCostRounds) return true;
  const Nanoseconds time =
      time_for_each_ * std::max<std::int64_t>(1, std::ssize(group.members) - 1);
  if (group.rounds < kLeastGoodRounds || group.time < time) return false;
  return group.time >= kPatienceForGoodRounds * time ||
         std::ranges::all_of(group.members, [&](std::size_t index) {
           return samples.series[index].error ||
                  std::ssize(good_rounds(samples, index)) >= kLeastGoodRounds;
         });
}

CostRecord cost_of(const Samples& samples, std::size_t index, const Candidate& candidate,
                   const DeviceInfo& device) {
  std::vector<RoundPair> rounds = good_rounds(samples, index);
  const bool too_few = std::ssize(rounds) < kLeastGoodRounds;
  if (too_few) rounds = all_rounds(samples, index);
  Notices load;
  diagnose_load(samples.activity, device, load);

  std::vector<double> yardstick_times;
  for (const RoundPair& round : rounds)
    yardstick_times.push_back(times_of(*round.yardstick, false).time);
  CostRecord record{.yardstick_time = median_of(yardstick_times),
                    .disturbed = too_few || load.has(WarningCode::kBusy)};
  // Each round is scaled to what it would have been had the yardstick taken its usual time.
  std::vector<double> times;
  std::vector<SegmentSpan> spans;
  for (const RoundPair& round : rounds) {
    const double factor = record.yardstick_time / yardstick_times[times.size()];
    times.push_back(factor * times_of(*round.own, candidate.scenario.streams.has_value()).time);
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
