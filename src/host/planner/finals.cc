#include "host/planner/finals.h"

#include <deque>

#include "host/candidates/race.h"
#include "host/result/findings.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostRivals = 3;

// The race usually ends after this time, or after the number of replicates if those take longer.
constexpr Nanoseconds kUsualFinalTime = 6 * kSecond;
constexpr std::int64_t kUsualReplicates = 6;
constexpr std::int64_t kReplicatesForARival = 3;
constexpr Nanoseconds kMostFinalWarmup = 50 * kMillisecond;

// A challenger must take less than the first share of the holder's time. One that takes less than
// the second, in its trial and again in the race, is chosen even if the race was too short for a
// verdict.
constexpr double kWorthTheChange = 0.98;
constexpr double kLargeGain = 0.9;

// As UntilSettled, but within the budget, which it fills only for a gain that is still in doubt.
class FinalRounds : public UntilSettled {
 public:
  FinalRounds(const Budget& budget, std::span<const Candidate> candidates,
              std::vector<bool> challenges, Nanoseconds replicate)
      : UntilSettled({}, {.most_time = budget.left()}, candidates),
        budget_(&budget),
        challenges_(std::move(challenges)),
        replicate_(replicate),
        usual_(std::min(budget.left(), std::max(kUsualFinalTime, kUsualReplicates * replicate))) {}

  WarmUp warm_up(std::size_t /*candidate*/) const override {
    return {.time = std::min(kMostFinalWarmup, usual_ / 100)};
  }

  // The gain is over the best single, however far behind that is.
  std::vector<Leaver> leavers(const Samples& /*samples*/) const override { return {}; }

  bool ends_group(const Samples& samples, const Group& group) override {
    if (UntilSettled::ends_group(samples, group)) return true;
    const Nanoseconds two_more_rounds = 2 * group.time / group.rounds;
    const Nanoseconds share =
        std::max((usual_ / kUsualReplicates) - group.opening, group.opening / 3);
    return group.rounds >= 2 && (group.time >= share || !budget_->affords(two_more_rounds));
  }

  std::optional<StopReason> ends_sampling(const Samples& samples) const override {
    if (const auto reason = UntilSettled::ends_sampling(samples)) return reason;
    const bool is_over = !budget_->affords(std::max(replicate_, samples.opening * 5 / 4)) ||
                         samples.racing().size() < 2 ||
                         (samples.elapsed >= usual_ && !has_gain_in_doubt(samples));
    return is_over ? std::optional(StopReason::kLimit) : std::nullopt;
  }

 private:
  bool has_gain_in_doubt(const Samples& samples) const {
    const std::size_t leader = *samples.leader();
    return std::ranges::any_of(samples.racing(), [&](std::size_t other) {
      const auto estimate = samples.duels.ratio(other, leader, samples.risk());
      return challenges_[leader] && !challenges_[other] && estimate &&
             estimate->ratio < kWorthTheChange && estimate->verdict() == Verdict::kUndecided;
    });
  }

  const Budget* budget_;
  std::vector<bool> challenges_;  // By candidate.
  Nanoseconds replicate_;
  Nanoseconds usual_;
};

// Each candidate's ratio to `a`, by the shortest chain of direct comparisons.
std::map<std::size_t, RatioEstimate> ratios_to(std::size_t a, const Findings& direct,
                                               std::size_t candidates) {
  std::map<std::size_t, RatioEstimate> reached{{a, {}}};
  for (std::deque waiting{a}; !waiting.empty(); waiting.pop_front()) {
    const std::size_t via = waiting.front();
    for (std::size_t b = 0; b < candidates; ++b) {
      const auto step = reached.contains(b) ? std::nullopt : direct.ratio(via, b);
      if (!step) continue;
      reached[b] = via == a ? *step : chain_ratios(reached[via].inverted(), *step);
      waiting.push_back(b);
    }
  }
  return reached;
}

}  // namespace

bool Finals::is_challenger(std::size_t index) const {
  return !field_->is_single(index) || tuned_.contains(index);
}

// Whatever is already checked and ahead of the leader has a place whatever the time.
std::vector<std::size_t> Finals::find_finalists() {
  const std::optional<std::size_t> holder =
      best_of([&](std::size_t i) { return !is_challenger(i); });
  const std::size_t leader = holder.value_or(*field_->leader());
  const Expenses& expenses = field_->expenses();
  std::vector<std::size_t> finalists{leader};
  Nanoseconds replicate = expenses.of_replicate(field_->placement_of(leader));
  std::size_t rivals = 0;
  for (const std::size_t index : field_->by_cost()) {
    const double ratio = *field_->cost(index) / *field_->cost(leader);
    if (index == leader || ratio > (is_challenger(index) ? 1 : kCloseBehind)) continue;
    const Placement placement = field_->placement_of(index);
    const Nanoseconds with_it = replicate + expenses.of_replicate(placement);
    const Nanoseconds needed = expenses.of_check(placement) +
                               (is_challenger(index) ? with_it : kReplicatesForARival * with_it);
    if (!field_->is_checked(index) &&
        (!field_->is_single(index) || (!is_challenger(index) && ++rivals > kMostRivals) ||
         !field_->budget().affords(needed)))
      continue;
    if (!field_->check(index)) continue;
    finalists.push_back(index);
    replicate = with_it;
  }
  if (finalists.size() == 1 && !field_->budget().affords(replicate)) return {};
  return finalists;
}

void Finals::race() {
  field_->meter().rest();
  if (!field_->leader()) return;
  const std::vector<std::size_t> finalists = find_finalists();
  std::vector<Measurement*> measurements;
  std::vector<Candidate> candidates;
  std::vector<bool> challenges;
  Nanoseconds replicate = 0;
  for (const std::size_t index : finalists) {
    candidates.push_back(*measurements.emplace_back(&(*field_)[index])->candidate);
    challenges.push_back(is_challenger(index));
    replicate += field_->expenses().of_replicate(field_->placement_of(index));
  }
  FinalRounds rule(field_->budget(), candidates, std::move(challenges), replicate);
  const Inspection recheck = [&](std::size_t place, LiveSession session) {
    return field_->checks().recheck(finalists[place], std::move(session));
  };
  RunRequest request = field_->request().comparison.common;
  request.observer = &field_->budget();
  request.cooling.on &= !field_->notices().has(WarningCode::kHot);
  std::vector<Comparison> pairs;
  nnlap::race(measurements, request, rule, recheck, pairs);
  for (Comparison& pair : pairs) {
    pair.a = finalists[pair.a];
    pair.b = finalists[pair.b];
  }
  raced_ = std::move(pairs);
}

std::optional<RatioEstimate> Finals::raced_ratio(std::size_t a, std::size_t b) const {
  return Findings{.comparisons = raced_}.ratio(a, b);
}

bool Finals::is_faster(std::size_t a, std::size_t b) const {
  const auto raced = raced_ratio(b, a);
  return raced ? raced->ratio < 1 : *field_->cost(a) < *field_->cost(b);
}

bool Finals::beats(std::size_t challenger, std::size_t holder) const {
  const Standing own = (*field_)[challenger].verdicts.standing();
  if (const Standing other = (*field_)[holder].verdicts.standing(); own != other)
    return own > other;
  const auto raced = raced_ratio(holder, challenger);
  if (!raced || raced->ratio >= kWorthTheChange) return false;
  return raced->verdict() == Verdict::kFaster ||
         std::max(raced->ratio, *field_->cost(challenger) / *field_->cost(holder)) < kLargeGain;
}

// Only what has been checked, and timed.
std::optional<std::size_t> Finals::best_of(
    const std::function<bool(std::size_t)>& is_eligible) const {
  std::optional<std::size_t> best;
  const auto standing = [&](std::size_t index) { return (*field_)[index].verdicts.standing(); };
  for (const std::size_t index : field_->by_cost()) {
    if (!is_eligible(index) || !field_->is_checked(index) || !(*field_)[index].timing) continue;
    if (!best || standing(index) > standing(*best) ||
        (standing(index) == standing(*best) && is_faster(index, *best)))
      best = index;
  }
  return best;
}

Outcome Finals::choose() const {
  Outcome outcome;
  std::optional<std::size_t>& single = outcome.best_single;
  single = best_of([&](std::size_t index) { return !is_challenger(index); });
  if (const auto tuned = best_of([&](std::size_t index) { return tuned_.contains(index); });
      tuned && (!single || beats(*tuned, *single)))
    single = tuned;
  const auto split = best_of([&](std::size_t index) { return !field_->is_single(index); });
  outcome.winner = split && (!single || beats(*split, *single)) ? split : single;

  outcome.best_split = split;
  for (const std::size_t index : field_->by_cost()) {
    if (!outcome.best_split && !field_->is_single(index) && (*field_)[index].timing)
      outcome.best_split = index;
  }
  if (!single) return outcome;
  if (split) outcome.confirmation = raced_ratio(*single, *split);
  const auto rival = best_of([&](std::size_t index) {
    return field_->is_single(index) && raced_ratio(*single, index).has_value();
  });
  if (rival) outcome.rematch = {*single, *rival, *raced_ratio(*single, *rival)};
  return outcome;
}

std::vector<Comparison> Finals::comparisons() const {
  std::map<const Measurement*, std::size_t> indices;
  for (std::size_t index = 0; index < field_->size(); ++index) indices[&(*field_)[index]] = index;
  Findings direct{.comparisons = raced_};
  for (const auto& [yardstick, candidate, estimate] : field_->meter().pairings())
    direct.comparisons.push_back({indices.at(yardstick), indices.at(candidate), estimate});

  std::vector<Comparison> all;
  for (std::size_t a = 0; a < field_->size(); ++a) {
    for (const auto& [b, estimate] : ratios_to(a, direct, field_->size())) {
      if (a < b) all.push_back({a, b, estimate, direct.median_ratio(a, b)});
    }
  }
  return all;
}

}  // namespace nnlap
