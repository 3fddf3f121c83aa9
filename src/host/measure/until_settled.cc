#include "host/measure/until_settled.h"

#include <algorithm>
#include <cmath>

namespace nnlap {
namespace {

// Short, so that both sides of a pair meet the same machine.
constexpr Nanoseconds kRoundTime = 10 * kMillisecond;

constexpr std::int64_t kRoundsInReplicate = 8;
constexpr Nanoseconds kLongReplicate = kSecond;
constexpr std::int64_t kLeastRounds = 6;

// A wide gap shows in a few short replicates. A close one needs many rounds, so later replicates
// race for several times as long as their opening took, up to this.
constexpr double kWideGap = 0.08;
constexpr std::int64_t kReplicatesForAWideGap = 3;
constexpr std::int64_t kReplicatesToSettle = 6;
constexpr std::int64_t kRacingOverOpening = 4;
constexpr Nanoseconds kAmpleReplicate = 400 * kMillisecond;

// Over the samples. Only a second run tells a slow sample from a run that the system held up.
constexpr std::uint64_t kPassesToSettle = 2;
// A gate outlasts the usual limit for this many samples, enough to show a tenth of them to be slow.
constexpr std::uint64_t kFairDraw = 64;
constexpr Nanoseconds kMostTimeForAFairDraw = 60 * kSecond;

constexpr Nanoseconds kTimeForEach = 4'700 * kMillisecond;
constexpr Nanoseconds kMostTimeForOpening = 60 * kSecond;
constexpr std::int64_t kOpeningsAllowed = 12;

// A candidate is hopeless if its whole interval lies this far behind the leader, or, before there
// are the rounds for an interval, if even its fastest run is this many times the leader's.
constexpr double kClearLoss = 1.15;
constexpr std::size_t kRoundsForAnInterval = 4;
constexpr double kGrossLoss = 3;

// A difference is settled when its interval reaches no further than this, or than this share of it.
constexpr double kSettledReach = 0.02;
constexpr double kSettledShare = 0.6;
// The race looks after every replicate, and would stop on luck if it asked no more than it reports.
constexpr double kRiskOfStopping = 0.1;

double fastest_run(const Series& series) {
  Nanoseconds fastest = kUnlimited;
  for (const protocol::Block& block : series.blocks)
    fastest = std::min(fastest, std::ranges::min(block.times));
  return static_cast<double>(fastest);
}

bool is_hopeless(const Series& series, const Series& leader, const RatioEstimate& estimate) {
  if (series.blocks.size() >= kRoundsForAnInterval)
    return estimate.interval && estimate.interval->low > kClearLoss;
  return estimate.verdict() == Verdict::kSlower &&
         fastest_run(series) > kGrossLoss * fastest_run(leader);
}

}  // namespace

UntilSettled::UntilSettled(TimingRequest request, RaceLimits limits,
                           std::span<const Candidate> candidates)
    : request_(std::move(request)), limits_(limits) {
  for (const Candidate& candidate : candidates) {
    positions_to_settle_ =
        std::max(positions_to_settle_, kPassesToSettle * candidate.order.samples);
    cold_start_ |= candidate.scenario.cold_start;
  }
}

WarmUp UntilSettled::warm_up(std::size_t /*candidate*/) const {
  return {request_.warmup, request_.warmup_time};
}

std::optional<Turn> UntilSettled::turn(const Samples& samples, std::size_t index,
                                       const Candidate& candidate) const {
  Turn turn{.duration = turn_time(candidate.scenario, kRoundTime)};
  if (const auto runs = request_.runs) {
    const std::int64_t left = *runs - samples.series[index].runs;
    // Every group needs the yardstick, and a new yardstick needs to meet everyone.
    const bool needed =
        samples.in_groups && (index == samples.yardstick ||
                              !samples.duels.ratio(*samples.yardstick, index, samples.risk()));
    if (left <= 0 && !needed) return std::nullopt;
    const std::int64_t share =
        std::max<std::int64_t>(1, *runs / (kReplicatesToSettle * kRoundsInReplicate));
    turn = {left > 0 ? std::min(share, left) : share, kSecond};
  }
  if (candidate.order.steps > 0) return Turn{candidate.order.steps * candidate.streams()};
  return turn;
}

std::optional<std::size_t> UntilSettled::yardstick(const Samples& samples) const {
  return limits_.gate_percent && samples.series.front().is_racing() ? 0 : samples.leader();
}

std::vector<Leaver> UntilSettled::leavers(const Samples& samples) const {
  const auto leader = samples.leader();
  if (!leader || request_.runs || limits_.gate_percent) return {};
  std::vector<std::pair<std::size_t, RatioEstimate>> others;
  for (const std::size_t index : samples.racing()) {
    if (index == leader) continue;
    if (const auto estimate = samples.duels.ratio(*leader, index, samples.risk()))
      others.emplace_back(index, *estimate);
  }
  // The runner-up stays, so that the winner's margin is well measured.
  const auto runner_up = std::ranges::max_element(others, {}, [&](const auto& other) {
    return std::pair(samples.series[other.first].standing, -other.second.ratio);
  });
  std::vector<Leaver> leaving;
  for (const auto& [index, estimate] : others) {
    if (index == runner_up->first || samples.series[index].runs < request_.least_runs) continue;
    if (is_hopeless(samples.series[index], samples.series[*leader], estimate)) {
      leaving.push_back({index, StopReason::kDropped});
    } else if (!request_.time && estimate.verdict() == Verdict::kSlower &&
               is_settled(samples, *leader, index)) {
      leaving.push_back({index, StopReason::kSteady});
    }
  }
  return leaving;
}

bool UntilSettled::ends_group(const Samples& samples, const Group& group) {
  if (cold_start_ || has_all_runs(samples, group.members)) return true;
  if (group.rounds >= 2 && limit_reached(samples)) return true;
  if (request_.runs) return group.rounds >= kRoundsInReplicate;
  if (group.rounds >= 2 && samples.elapsed >= limits_.most_time.value_or(kUnlimited)) return true;
  if (group.rounds < kRoundsInReplicate && group.time < kLongReplicate) return false;
  // The first opening has the long warm-up, which says nothing of the later ones.
  if (samples.replicates == 1) return true;
  if (samples.replicates <= kReplicatesForAWideGap) return 2 * group.time >= group.opening;
  return group.time >=
         std::max(group.opening, std::min(kRacingOverOpening * group.opening, kAmpleReplicate));
}

std::optional<StopReason> UntilSettled::ends_sampling(const Samples& samples) const {
  const std::size_t base = *yardstick(samples);
  const auto all_others = [&](const auto& holds) {
    return std::ranges::all_of(samples.racing(),
                               [&](std::size_t other) { return other == base || holds(other); });
  };
  if (!request_.runs && !request_.time &&
      samples.replicates >= std::max(kReplicatesForAWideGap, limits_.least_replicates) &&
      all_others([&](std::size_t other) { return is_settled(samples, base, other); }))
    return StopReason::kSteady;
  // A failure may have left two groups with nothing in common.
  const bool compared = all_others([&](std::size_t other) {
    return samples.duels.ratio(base, other, samples.risk()).has_value();
  });
  return compared && !samples.series[base].blocks.empty() ? limit_reached(samples) : std::nullopt;
}

bool UntilSettled::is_settled(const Samples& samples, std::size_t base, std::size_t other) const {
  if (samples.position < positions_to_settle_) return false;
  const auto reported = samples.duels.ratio(base, other, samples.risk());
  if (!reported || reported->replicates < kReplicatesForAWideGap) return false;
  const RatioEstimate strict = *samples.duels.ratio(base, other, samples.risk() * kRiskOfStopping);
  if (const auto gate = limits_.gate_percent; gate && strict.interval->contains(1 + (*gate / 100)))
    return false;

  const double gap = std::abs(std::log(strict.ratio));
  const double reach = std::log(reported->interval->high / reported->ratio);
  const bool differs = strict.verdict() == Verdict::kFaster || strict.verdict() == Verdict::kSlower;
  if (differs && gap - reach > kWideGap) return true;
  return reported->replicates >= kReplicatesToSettle &&
         (reported->verdict() == Verdict::kSame ||
          (differs && reach <= std::max(kSettledReach, kSettledShare * gap)));
}

bool UntilSettled::has_all_runs(const Samples& samples,
                                std::span<const std::size_t> candidates) const {
  return request_.runs && std::ranges::all_of(candidates, [&](std::size_t index) {
           return samples.series[index].error || samples.series[index].runs >= *request_.runs;
         });
}

std::optional<StopReason> UntilSettled::limit_reached(const Samples& samples) const {
  const std::vector<std::size_t> racing = samples.racing();
  if (has_all_runs(samples, racing)) return StopReason::kRuns;
  if (samples.elapsed < time_limit(samples)) return std::nullopt;
  const bool has_rounds = std::ranges::all_of(racing, [&](std::size_t index) {
    return std::ssize(samples.series[index].blocks) >= kLeastRounds;
  });
  if (limits_.gate_percent && !has_rounds) return std::nullopt;
  if (request_.time) return StopReason::kTime;
  if (limits_.gate_percent && samples.elapsed < kMostTimeForAFairDraw &&
      samples.position < std::min(kFairDraw, positions_to_settle_))
    return std::nullopt;
  return !request_.runs && has_rounds && samples.replicates >= limits_.least_replicates
             ? std::optional(StopReason::kLimit)
             : std::nullopt;
}

Nanoseconds UntilSettled::time_limit(const Samples& samples) const {
  const Nanoseconds usual =
      std::max(kTimeForEach * std::max<std::int64_t>(1, std::ssize(samples.racing())),
               std::min(kOpeningsAllowed * samples.opening, kMostTimeForOpening));
  return request_.time.value_or(std::min(usual, limits_.most_time.value_or(usual)));
}

double UntilSettled::fraction_done(const Samples& samples) const {
  return share_of(samples.elapsed, std::max<Nanoseconds>(1, time_limit(samples)));
}

}  // namespace nnlap
