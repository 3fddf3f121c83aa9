#include "host/candidates/race.h"

#include <algorithm>
#include <cmath>

#include "core/base/interrupt.h"
#include "host/measure/cooling.h"
#include "host/measure/diagnosis.h"

namespace nnlap {
namespace {

// Short, so that both sides of a pair meet the same machine.
constexpr Nanoseconds kRoundTime = 10 * kMillisecond;

// The others have emptied the caches, so a round starts with an untimed run, unless runs are so
// long that it could not matter.
constexpr Nanoseconds kLongestLeadIn = 200 * kMillisecond;

constexpr std::int64_t kRoundsInReplicate = 8;
constexpr Nanoseconds kLongReplicate = kSecond;
constexpr std::int64_t kReplicatesToSettle = 6;
constexpr std::int64_t kLeastRounds = 6;
// Over the samples. Only a second run tells a slow sample from a run that the system held up.
constexpr std::uint64_t kPassesToSettle = 2;
// A gate outlasts the usual limit for this many samples, enough to show a tenth of them to be slow.
constexpr std::uint64_t kFairDraw = 64;
constexpr Nanoseconds kMostTimeForAFairDraw = 60 * kSecond;

constexpr Nanoseconds kTimeForEach = 4'500 * kMillisecond;
constexpr Nanoseconds kMostTimeForOpening = 60 * kSecond;
constexpr std::int64_t kOpeningsAllowed = 12;

constexpr std::int64_t kRoundsToDrop = 4;
constexpr double kClearLoss = 1.15;

// A ratio is settled when its interval reaches no further than this, or this share of the
// difference.
constexpr double kSettledReach = 0.01;
constexpr double kSettledShare = 0.2;
// The race looks after every replicate, and would stop on luck if it asked no more than it reports.
constexpr double kRiskOfStopping = 0.2;

}  // namespace

Race::Race(std::deque<Entrant>& entrants, const ComparisonRequest& request) : request_(&request) {
  for (std::size_t i = 0; i < entrants.size(); ++i) {
    if (!entrants[i].has_failed()) racers_.push_back({&entrants[i], i});
  }
  risk_ = risk_for_each_pair(racers_.size());
}

void Race::run() {
  const TimingRequest& timing = request_->common.timing;
  std::optional<StopReason> stop;
  if (racers_.empty()) return;
  Notices waiting;
  if (const Entrant& first = *racers_.front().entrant; !first.result.notices.has(WarningCode::kHot))
    cool_down(*first.setup().runner, request_->common, waiting);
  for (const Racer& racer : racers_) racer.entrant->result.notices.add(waiting);
  started_ = now();
  try {
    while (!stop && !still_racing().empty()) {
      run_replicate();
      stop = fixed_stop();
      if (still_racing().empty()) {
        // Those that they lost to have failed.
        for (Racer& racer : racers_) racer.dropped = false;
        stop.reset();
        continue;
      }
      if (!timing.runs && !timing.time && is_settled()) stop = StopReason::kSteady;
    }
  } catch (const Interrupted&) {
    conclude(StopReason::kInterrupt);
    throw;
  }
  if (stop) conclude(*stop);
}

std::vector<Comparison> Race::comparisons() const {
  std::vector<Comparison> comparisons;
  for (auto a = racers_.begin(); a != racers_.end(); ++a) {
    for (auto b = a + 1; b != racers_.end(); ++b) {
      const auto duel = duels_.find({a->index, b->index});
      if (a->entrant->has_failed() || b->entrant->has_failed() || duel == duels_.end()) continue;
      const auto median = duel->second.by_median(risk_);
      const auto mean = duel->second.by_mean(risk_);
      comparisons.push_back(
          {a->index, b->index, mean.value_or(*median), mean ? median : std::nullopt});
    }
  }
  return comparisons;
}

std::optional<RatioEstimate> Race::ratio(const Racer& a, const Racer& b, double risk) const {
  const auto duel = duels_.find(std::minmax(a.index, b.index));
  if (duel == duels_.end()) return std::nullopt;
  const auto estimate = duel->second.estimate(risk);
  return a.index < b.index ? estimate : estimate->inverted();
}

std::vector<Race::Racer*> Race::still_racing() {
  std::vector<Racer*> racing;
  for (Racer& racer : racers_) {
    if (!racer.dropped && !racer.entrant->has_failed()) racing.push_back(&racer);
  }
  return racing;
}

void Race::run_replicate() {
  std::vector<Racer*> starters = still_racing();
  std::ranges::shuffle(starters, order_);
  const auto each_lane = [&](const auto& body) {
    for (Racer* racer : starters)
      racer->entrant->attempt([&] { body(*racer, *racer->entrant->lane); });
  };
  opening_ = time_of([&] {
    if (request_->common.scenario.cold_start) return;
    each_lane([&](Racer&, Lane& lane) { lane.start(); });
    each_lane([&](Racer&, Lane& lane) { lane.warm_up(replicates_ > 0); });
  });

  ++replicates_;

  const Nanoseconds began = now();
  const Nanoseconds host_time_before = process_cpu_time();
  for (std::int64_t rounds = 0; rounds == 0 || !replicate_is_over(rounds, now() - began);
       rounds += 2) {
    request_->common.observer->on_progress(
        "racing", static_cast<double>(now() - started_) / static_cast<double>(time_limit()));
    std::vector<Racer*> order = still_racing();
    std::ranges::shuffle(order, order_);
    for (int pass = 0; pass < 2; ++pass, std::ranges::reverse(order)) run_round(order);
    rounds_ += 2;
    drop_clear_losers();
  }

  // The last to warm up saw the rounds and nothing else.
  CpuActivity seen;
  Nanoseconds own =
      request_->common.runner.device.is_local() ? process_cpu_time() - host_time_before : 0;
  each_lane([&](Racer& racer, Lane& lane) {
    seen = lane.end_timing(std::exchange(racer.time_in_replicate, 0));
    own += seen.own;
  });
  activity_ = {activity_.total + seen.total, activity_.busy + seen.busy,
               activity_.stolen + seen.stolen, activity_.own + own};
  each_lane([&](Racer& racer, Lane& lane) {
    lane.time_parts(2 * kRoundTime);
    if (replicates_ == 1) recheck(racer);
    lane.stop();
  });
}

// The first replicate has the longest warm-up, and so the most runs. The time is not the race's.
void Race::recheck(Racer& racer) {
  const Standing before = racer.standing();
  started_ += time_of(racer.entrant->recheck);
  if (racer.standing() == before) return;
  for (Racer& other : racers_) other.dropped = false;  // They may have lost to a wrong answer.
}

void Race::run_round(std::span<Racer* const> order) {
  std::map<std::size_t, RoundTimes> turns;
  std::optional<std::size_t> fewest;
  for (Racer* racer : order) {
    racer->entrant->attempt([&] {
      auto times = take_turn(*racer);
      if (!times) return;
      turns.emplace(racer->index, *std::move(times));
      const std::size_t runs =
          racer->blocks.back().times.size() / racer->entrant->result.scenario.streams.value_or(1);
      fewest = std::min(runs, fewest.value_or(runs));
    });
  }
  position_ += fewest.value_or(0);  // So the slowest skips no sample.
  for (auto a = turns.begin(); a != turns.end(); ++a) {
    for (auto b = std::next(a); b != turns.end(); ++b)
      duels_[{a->first, b->first}].add(replicates_ - 1, a->second, b->second);
  }
}

// Nothing if it has made all its runs.
std::optional<RoundTimes> Race::take_turn(Racer& racer) {
  const Scenario& scenario = racer.entrant->result.scenario;
  const RunPattern pattern = racer.entrant->lane->pattern();
  const InputSet& inputs = racer.entrant->setup().inputs;
  const Result& result = racer.entrant->result;
  const Nanoseconds latest =
      racer.blocks.empty() ? result.find(Phase::kFirstRun)->time : racer.blocks.back().times.back();
  protocol::RunBlock request{.most_runs = pattern.most_runs(),
                             .duration = pattern.timed_block(kRoundTime),
                             .probe_core = pattern.probe_core,
                             .lead_in = scenario.is_paced() || latest < kLongestLeadIn,
                             .stage = Mark::kTimed,
                             .draw = racer.entrant->lane->draw_from(position_)};
  // Left alone, each worker keeps to a CPU of its own, and two CPUs are seldom equally fast.
  const bool one_thread =
      !scenario.streams && !scenario.cold_start && result.backend.settings->threads == 1;
  if (one_thread) request.start_on_cpu = last_cpu_;
  if (const auto runs = request_->common.timing.runs) {
    if (racer.runs >= *runs) return std::nullopt;
    const std::int64_t share =
        std::max<std::int64_t>(1, *runs / (kReplicatesToSettle * kRoundsInReplicate));
    request.most_runs = std::min({share, *runs - racer.runs, request.most_runs});
    request.duration = kSecond;
  }
  // With feeds, a round is one sequence.
  if (inputs.steps > 0) {
    request.most_runs = inputs.steps * scenario.streams.value_or(1);
    request.duration = request_->common.runner.timeout;
    request.restart = true;
  }

  racer.time_in_replicate +=
      time_of([&] { racer.blocks.push_back(racer.entrant->lane->run(request)); });
  const protocol::Block& block = racer.blocks.back();
  racer.runs += std::ssize(block.times);
  if (one_thread) last_cpu_ = block.cpu;
  std::vector<double> times(block.times.begin(), block.times.end());
  return RoundTimes{scenario.streams ? kSecond / block.throughput : median_of(times),
                    costs_by_sample(times, block.samples), scenario.streams.has_value()};
}

bool Race::replicate_is_over(std::int64_t rounds, Nanoseconds racing) {
  const RunRequest& common = request_->common;
  if (common.scenario.cold_start || still_racing().empty() || fixed_stop()) return true;
  if (common.timing.runs) return rounds >= kRoundsInReplicate;
  if (request_->most_time && now() - started_ >= *request_->most_time) return true;
  // At most half of the time goes on starting workers.
  return racing >= opening_ && (rounds >= kRoundsInReplicate || racing >= kLongReplicate);
}

// The fastest of those with the best standing.
const Race::Racer* Race::leader() {
  const Racer* best = nullptr;
  for (const Racer* racer : still_racing()) {
    if (best == nullptr || racer->standing() > best->standing() ||
        (racer->standing() == best->standing() &&
         ratio(*best, *racer, risk_).value_or(RatioEstimate{}).ratio < 1))
      best = racer;
  }
  return best;
}

void Race::drop_clear_losers() {
  if (rounds_ < kRoundsToDrop || request_->common.timing.runs || request_->fail_if_slower) return;
  const Racer* const best = leader();
  std::vector<std::pair<RatioEstimate, Racer*>> others;
  for (Racer* racer : still_racing()) {
    if (racer != best)
      others.emplace_back(ratio(*best, *racer, risk_).value_or(RatioEstimate{}), racer);
  }
  // The runner-up stays, so that the winner's margin is well measured.
  const auto runner_up = std::ranges::max_element(others, {}, [](const auto& other) {
    return std::pair(other.second->standing(), -other.first.ratio);
  });
  for (const auto& [estimate, racer] : others) {
    racer->dropped =
        racer != runner_up->second && estimate.interval && estimate.interval->low > kClearLoss;
  }
}

std::uint64_t Race::positions_to_settle() {
  std::size_t samples = 1;
  for (const Racer* racer : still_racing())
    samples = std::max(samples, racer->entrant->lane->pattern().samples);
  return kPassesToSettle * samples;
}

bool Race::is_settled() {
  if (replicates_ < kReplicatesToSettle || still_racing().empty()) return false;
  if (position_ < positions_to_settle()) return false;
  const auto gate = request_->fail_if_slower;
  const Racer* const base = gate ? &racers_.front() : leader();
  return std::ranges::all_of(still_racing(), [&](const Racer* racer) {
    if (racer == base) return true;
    const auto estimate = ratio(*base, *racer, risk_ * kRiskOfStopping);
    if (!estimate || !estimate->interval || estimate->verdict() == Verdict::kUndecided)
      return false;
    if (gate && estimate->interval->contains(1 + (*gate / 100))) return false;
    return std::log(estimate->interval->high / estimate->ratio) <=
           std::max(kSettledReach, kSettledShare * std::abs(std::log(estimate->ratio)));
  });
}

std::optional<StopReason> Race::fixed_stop() {
  const TimingRequest& timing = request_->common.timing;
  const auto has_enough = [&](const Racer* racer) { return racer->runs >= timing.runs; };
  if (timing.runs && std::ranges::all_of(still_racing(), has_enough)) return StopReason::kRuns;
  if (now() - started_ < time_limit()) return std::nullopt;
  if (request_->fail_if_slower && rounds_ < kLeastRounds) return std::nullopt;
  if (timing.time) return StopReason::kTime;
  if (request_->fail_if_slower && now() - started_ < kMostTimeForAFairDraw &&
      position_ < std::min(kFairDraw, positions_to_settle()))
    return std::nullopt;
  return !timing.runs && rounds_ >= kLeastRounds && replicates_ >= request_->least_replicates
             ? std::optional(StopReason::kLimit)
             : std::nullopt;
}

Nanoseconds Race::time_limit() const {
  const auto left = std::ranges::count(racers_, false, &Racer::dropped);
  const Nanoseconds usual =
      std::max(kTimeForEach * left, std::min(kOpeningsAllowed * opening_, kMostTimeForOpening));
  return request_->common.timing.time.value_or(
      std::min(usual, request_->most_time.value_or(usual)));
}

void Race::conclude(StopReason reason) {
  std::vector<Result*> timed;
  double most_shared = 0;
  for (Racer& racer : racers_) {
    if (racer.entrant->has_failed() || racer.blocks.empty()) continue;
    const Timing& timing = racer.entrant->lane->conclude(
        racer.blocks, racer.dropped ? StopReason::kDropped : reason, false);
    most_shared = std::max(most_shared, timing.shared_core_fraction);
    timed.push_back(&racer.entrant->result);
  }
  // All met the same machine.
  for (Result* result : timed) {
    diagnose_load(activity_, result->device, result->notices);
    diagnose_shared_core(most_shared, result->notices);
  }
}

}  // namespace nnlap
