#include "host/measure/sampler.h"

#include <algorithm>
#include <random>

#include "core/base/interrupt.h"
#include "core/stats/shuffle.h"
#include "host/measure/cooling.h"
#include "host/measure/turn_taker.h"

namespace nnlap {
namespace {

// The pause between blocks empties branch predictors, which adds about 0.1 ms to the next run. That
// would show in the p99 of runs shorter than the first time. Another worker's turn, or a move to
// another CPU, empties the caches too, which matters up to the second.
constexpr Nanoseconds kLongestLeadInAfterPause = 5 * kMillisecond;
constexpr Nanoseconds kLongestLeadIn = 200 * kMillisecond;

constexpr std::int64_t kTimedOverParts = 5;
constexpr std::int64_t kSharedTurnsBeforeMoving = 2;

// The next CPU of the same kind, since a time must not depend on the move.
std::optional<int> next_like_cpu(const DeviceInfo& device, int cpu) {
  for (const Cluster& cluster : device.clusters) {
    const auto found = std::ranges::find(cluster.cpus, cpu);
    if (found == cluster.cpus.end() || cluster.cpus.size() == 1) continue;
    return std::next(found) == cluster.cpus.end() ? cluster.cpus.front() : *std::next(found);
  }
  return std::nullopt;
}

}  // namespace

// The state of one call of Sampler::sample.
class Sampler::Sampling {
 public:
  Sampling(const Sampler& sampler, std::span<const Candidate> candidates, StopRule& rule,
           const Inspection& inspect)
      : sampler_(&sampler),
        candidates_(candidates),
        rule_(&rule),
        inspect_(&inspect),
        random_(sampler.settings_.seed),
        seats_(candidates.size()) {
    samples_.series.resize(candidates.size());
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      samples_.series[i].standing = candidates[i].standing;
      takers_.emplace_back(candidates[i], samples_.series[i], testbed(), *sampler.clock_,
                           sampler.settings_.memory);
    }
  }

  Samples run() && {
    std::optional<StopReason> reason;
    try {
      samples_.cooling =
          cool_down(testbed(), *sampler_->clock_, sampler_->settings_.cooling, observer());
      started_ = now();
      while (!reason && !samples_.racing().empty()) {
        run_replicate();
        if (!readmit() && !samples_.racing().empty()) reason = rule_->ends_sampling(update());
      }
    } catch (const Interrupted&) {
      if (samples_.yardstick) pair_those_apart(*samples_.yardstick);
      samples_.interrupted = true;
      reason = StopReason::kInterrupt;
    }
    for (const std::size_t index : samples_.racing()) samples_.series[index].stop_reason = reason;
    return std::move(samples_);
  }

 private:
  // What the sampler keeps of a candidate beside its series.
  struct Seat {
    Nanoseconds opening = 0;
    Nanoseconds timed_before = 0;  // In earlier workers.
    bool inspected = false;
    bool met_yardstick = false;  // This and the next are of the current replicate.
    std::vector<RoundTimes> turns;
  };

  Testbed& testbed() const { return *sampler_->testbed_; }
  Observer& observer() const { return *sampler_->observer_; }
  Nanoseconds now() const { return sampler_->clock_->now(); }

  const Samples& update() {
    samples_.elapsed = now() - started_;
    return samples_;
  }

  template <typename Body>
  void attempt(std::size_t index, const Body& body) {
    if (samples_.series[index].error) return;
    try {
      body();
    } catch (const Error& error) {
      samples_.series[index].error = error;
      takers_[index].release();
      field_changed_ = true;
    }
  }

  std::vector<std::size_t> shuffled(std::span<const std::size_t> indices) {
    std::vector<std::size_t> order;
    for (const std::uint32_t place : shuffled_indices(indices.size(), random_()))
      order.push_back(indices[place]);
    return order;
  }

  void dismiss_leavers() {
    for (const auto& [index, reason] : rule_->leavers(update())) {
      if (index != samples_.yardstick || !groups_to_come_)
        samples_.series[index].stop_reason = reason;
    }
  }

  // Those that left may have lost to one that has since failed, or was found to be wrong. True if
  // any is back.
  bool readmit() {
    if (!std::exchange(field_changed_, false)) return false;
    std::vector<std::size_t> had_left;
    for (std::size_t i = 0; i < samples_.series.size(); ++i) {
      if (std::exchange(samples_.series[i].stop_reason, std::nullopt)) had_left.push_back(i);
    }
    dismiss_leavers();
    return std::ranges::any_of(had_left,
                               [&](std::size_t i) { return samples_.series[i].is_racing(); });
  }

  void run_replicate() {
    ++samples_.replicates;
    samples_.opening = 0;
    const auto yardstick = samples_.yardstick = rule_->yardstick(samples_);
    std::vector<std::size_t> waiting = samples_.racing();
    if (yardstick) {
      waiting = shuffled(waiting);
      std::ranges::stable_partition(waiting, [&](std::size_t i) { return i == yardstick; });
    }
    const std::uint64_t first_position = samples_.position;
    std::uint64_t furthest = first_position;
    while (!waiting.empty()) {
      Group group = open_group(waiting);
      groups_to_come_ = !waiting.empty();
      samples_.in_groups |= groups_to_come_;
      samples_.position = first_position;  // So that every group takes the same samples.
      run_rounds(group);
      furthest = std::max(furthest, samples_.position);
      std::erase_if(waiting, [&](std::size_t i) { return !samples_.series[i].is_racing(); });
      for (const std::size_t index : group.members) {
        if (index != yardstick || waiting.empty()) close(index);
      }
      // The groups that are left would have nothing to be compared with.
      if (yardstick && samples_.series[*yardstick].error) break;
    }
    groups_to_come_ = false;
    samples_.position = furthest;
    if (yardstick) pair_those_apart(*yardstick);
  }

  // Starts as many of those waiting as fit beside the yardstick. If none does, the yardstick makes
  // room. One that fits nowhere still runs, alone.
  Group open_group(std::vector<std::size_t>& waiting) {
    const auto yardstick = samples_.yardstick;
    Group group;
    const auto fits = [&](std::size_t index) {
      std::int64_t held = takers_[index].memory_kb();
      for (const TurnTaker& taker : takers_) held += taker.is_resident() ? taker.memory_kb() : 0;
      return sampler_->settings_.memory.holds(held);
    };
    if (yardstick && takers_[*yardstick].is_resident()) {
      if (std::ranges::any_of(waiting, fits)) {
        group.members.push_back(*yardstick);
      } else {
        close(*yardstick);
      }
    }
    const std::size_t carried = group.members.size();
    const auto open = [&](std::size_t index, const auto& step) {
      const Nanoseconds start = now();
      attempt(index, step);
      seats_[index].opening += now() - start;
      samples_.opening += now() - start;
    };
    for (const std::size_t index : std::exchange(waiting, {})) {
      if (!group.members.empty() && !fits(index)) {
        waiting.push_back(index);
        continue;
      }
      report("preparing", std::nullopt);
      seats_[index].opening = 0;
      open(index, [&] { takers_[index].start(); });
      if (!samples_.series[index].error) group.members.push_back(index);
    }
    for (const std::size_t index : std::span(group.members).subspan(carried)) {
      open(index, [&] {
        takers_[index].warm_up(rule_->warm_up(index),
                               [&](std::optional<double> done) { report("warming up", done); });
      });
    }
    return group;
  }

  // A race opens workers too often for its progress to tell of each.
  void report(std::string_view stage, std::optional<double> done) {
    if (candidates_.size() == 1) {
      observer().on_progress(stage, done);
    } else {
      observer().on_progress(rule_->stage(), rule_->fraction_done(update()));
    }
  }

  std::vector<std::size_t> racing_in(const Group& group) const {
    std::vector<std::size_t> racing = group.members;
    std::erase_if(racing, [&](std::size_t i) { return !samples_.series[i].is_racing(); });
    return racing;
  }

  void run_rounds(Group& group) {
    for (const std::size_t index : group.members)
      attempt(index, [&] { takers_[index].begin_rounds(); });
    const Nanoseconds host_time_before = testbed().host_cpu_time();
    const Nanoseconds began = last_turn_ended_ = now();
    const bool alone = group.members.size() == 1;
    for (auto order = racing_in(group); !order.empty();) {
      observer().on_progress(rule_->stage(), rule_->fraction_done(update()));
      order = shuffled(order);
      for (int pass = alone ? 1 : 0; pass < 2; ++pass, ++group.rounds, std::ranges::reverse(order))
        run_round(order, alone);
      dismiss_leavers();
      order = racing_in(group);
      group.time = last_turn_ended_ - began;
      group.opening = 0;
      for (const std::size_t index : order) group.opening += seats_[index].opening;
      const bool rivals_left = samples_.in_groups && !alone && order.size() == 1;
      if (order.empty() || rivals_left || rule_->ends_group(update(), group)) break;
    }

    // Each worker sees the whole machine, but only its own share of the work.
    CpuActivity seen;
    Nanoseconds own = testbed().host_cpu_time() - host_time_before;
    for (const std::size_t index : group.members) {
      attempt(index, [&] {
        seen = takers_[index].end_rounds();
        own += seen.own;
      });
    }
    CpuActivity& sum = samples_.activity;
    sum = {sum.total + seen.total, sum.busy + seen.busy, sum.stolen + seen.stolen, sum.own + own};
  }

  void run_round(std::span<const std::size_t> order, bool alone) {
    const RoundId round{samples_.replicates - 1, rounds_++};
    std::vector<std::size_t> played;
    std::optional<std::size_t> fewest;
    for (const std::size_t index : order) {
      const Candidate& candidate = candidates_[index];
      const auto turn = rule_->turn(samples_, index, candidate);
      if (!turn) continue;
      attempt(index, [&] {
        const protocol::Block& block = take_turn(index, *turn, round, alone);
        fewest = std::min(block.times.size() / candidate.streams(), fewest.value_or(kUnlimited));
        if (!samples_.yardstick) return;
        seats_[index].turns.push_back(times_of(block, candidate.scenario.streams.has_value()));
        played.push_back(index);
      });
    }
    samples_.position += fewest.value_or(0);  // So the slowest skips no sample.
    for (const std::size_t a : played) {
      for (const std::size_t b : played) {
        seats_[a].met_yardstick |= b == samples_.yardstick;
        if (a < b)
          samples_.duels.add(round.replicate, a, seats_[a].turns.back(), b, seats_[b].turns.back());
      }
    }
  }

  const protocol::Block& take_turn(std::size_t index, const Turn& turn, RoundId round, bool alone) {
    const Candidate& candidate = candidates_[index];
    TurnTaker& taker = takers_[index];
    const bool one_cpu = taker.keeps_to_one_cpu();
    // Left alone, each worker keeps to a CPU of its own, and two CPUs are seldom equally fast.
    std::optional<int> cpu = one_cpu && candidates_.size() > 1 ? last_cpu_ : std::nullopt;
    if (shared_turns_ >= kSharedTurnsBeforeMoving && rule_->sets_shared_runs_aside()) {
      cpu = next_like_cpu(testbed().device(), *last_cpu_);
      shared_turns_ = 0;
    }
    const protocol::Block& block = taker.take_turn(
        {.most_runs = turn.most_runs,
         .duration = turn.duration,
         // The probe sees only the calling thread's core, and would keep a paced one awake.
         .probe_core =
             one_cpu && candidate.scenario.is_plain() && testbed().device().cores_can_be_shared,
         .lead_in = needs_lead_in(index, !alone || cpu),
         .start_on_cpu = cpu,
         .time_segments = sampler_->settings_.segments == SegmentTiming::kInEveryRun &&
                          candidate.plan.segments.size() > 1 && !candidate.scenario.streams,
         .draw = candidate.order.draw_from(samples_.position)},
        round);
    if (one_cpu) last_cpu_ = block.cpu;
    shared_turns_ = block.core_shared ? shared_turns_ + 1 : 0;
    const Nanoseconds ended = now();
    samples_.series[index].timed_time += ended - std::exchange(last_turn_ended_, ended);
    return block;
  }

  bool needs_lead_in(std::size_t index, bool displaced) const {
    const Candidate& candidate = candidates_[index];
    // An engine's profiler would count the run, and its unprofiled partner must run as it does.
    if (candidate.stage != Mark::kTimed) return false;
    if (candidate.scenario.is_paced()) return displaced;
    return takers_[index].latest_run() < (displaced ? kLongestLeadIn : kLongestLeadInAfterPause);
  }

  // Those that memory kept from the yardstick are set against its turns of the same replicate.
  void pair_those_apart(std::size_t yardstick) {
    const std::vector<RoundTimes>& standard = seats_[yardstick].turns;
    for (std::size_t index = 0; index < seats_.size(); ++index) {
      const Seat& seat = seats_[index];
      if (seat.met_yardstick || !samples_.in_groups) continue;
      for (std::size_t i = 0; i < std::min(standard.size(), seat.turns.size()); ++i) {
        samples_.duels.add(samples_.replicates - 1, yardstick, standard[i], index, seat.turns[i]);
        samples_.unpaired = true;
      }
    }
    for (Seat& seat : seats_) {
      seat.turns.clear();
      seat.met_yardstick = false;
    }
  }

  // The first worker has the longest warm-up, and so has made the most runs. The time that its
  // inspection takes is not the race's.
  void close(std::size_t index) {
    Seat& seat = seats_[index];
    Series& series = samples_.series[index];
    const Nanoseconds timed =
        series.timed_time - std::exchange(seat.timed_before, series.timed_time);
    attempt(index, [&] {
      if (sampler_->settings_.segments == SegmentTiming::kAfterwards)
        takers_[index].time_parts(std::min(timed / kTimedOverParts, kSecond), samples_.position);
      std::optional<LiveSession> session = takers_[index].release();
      if (!session || !*inspect_ || std::exchange(seat.inspected, true)) return;
      const Nanoseconds start = now();
      const Standing standing = (*inspect_)(index, *std::move(session));
      field_changed_ |= std::exchange(series.standing, standing) != standing;
      started_ += now() - start;
    });
  }

  const Sampler* sampler_;
  std::span<const Candidate> candidates_;
  StopRule* rule_;
  const Inspection* inspect_;
  std::mt19937_64 random_;
  Samples samples_;
  std::vector<TurnTaker> takers_;
  std::vector<Seat> seats_;
  Nanoseconds started_ = 0;
  Nanoseconds last_turn_ended_ = 0;
  std::int64_t rounds_ = 0;
  std::optional<int> last_cpu_;
  std::int64_t shared_turns_ = 0;  // In a row, on that CPU.
  bool groups_to_come_ = false;    // In this replicate. They need the yardstick.
  bool field_changed_ = false;     // A candidate has failed, or its standing has changed.
};

Samples Sampler::sample(std::span<const Candidate> candidates, StopRule& rule,
                        const Inspection& inspect) const {
  return Sampling(*this, candidates, rule, inspect).run();
}

SamplerSettings sampler_settings(const RunRequest& request, const DeviceInfo& device) {
  return {request.cooling, MemoryLimit(request.memory_limit_kb, device), std::random_device()()};
}

}  // namespace nnlap
