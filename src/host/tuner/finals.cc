#include "host/tuner/finals.h"

#include "host/candidates/race.h"
#include "host/tuner/screening.h"

namespace nnlap {
namespace {

// Two paces from different screenings can be this far apart by chance, on a busy machine.
constexpr double kWithinChance = 1.5;
constexpr std::size_t kMostContenders = 8;
constexpr std::int64_t kContendersRounds = 20;

// From one screening, they can be this far apart.
constexpr double kWithinReach = 1.12;
constexpr std::size_t kMostFinalists = 4;

// A smaller gain is not worth a larger change to the model.
constexpr double kLeastGain = 1.02;

// One process can be lucky for its whole life, so this many replicates run even past the budget.
constexpr std::int64_t kReplicatesToConfirm = 3;
constexpr double kShareForRaces = 0.1;  // Of the time budget, which nothing else may take.
constexpr Nanoseconds kMostRaceTime = 10 * kSecond;

// How much of the user's model, and of the code around it, a candidate changes.
int change_in(const TunedCandidate& candidate) {
  const Variant& variant = *candidate.variant;
  const auto changes = {variant.recipe.has_value(), !candidate.is_exact(),
                        !variant.is_lossless(),     candidate.backend.precision.has_value(),
                        candidate.is_split(),       variant.changes_ports};
  return static_cast<int>(std::ranges::count(changes, true));
}

bool is_mixed(const TunedCandidate& candidate) {
  return candidate.is_split() || !candidate.variant->in_float.empty();
}

class Finals {
 public:
  Finals(TunedSet& set, Judge& judge, Budget& budget, double until)
      : set_(&set), judge_(&judge), budget_(&budget), until_(until) {}

  // Whoever fails, or is refused on a closer look, is out, and the choice is made again.
  Choice hold() {
    screen_contenders();
    for (;;) {
      Choice choice;
      const std::vector<TunedCandidate*> finalists = select();
      if (finalists.empty()) return choice;
      race_among(finalists, choice);
      if (choice.winner == nullptr) continue;
      if (examine(*choice.winner) && confirm(choice)) return choice;
    }
  }

 private:
  bool is_late() const { return budget_->has_spent(until_ - kShareForRaces); }

  bool has_time_for(const TunedCandidate& candidate) const {
    return !is_late() || (candidate.verdicts.accuracy && !has_refused_one_);
  }

  // Each variant was screened at its own moment. Here the best meet each other, and take new paces
  // from the leader's. The yardstick keeps its own.
  void screen_contenders() {
    TunedCandidate* const leader = judge_->fastest_accepted(until_);
    if (leader == nullptr) return;
    std::vector<TunedCandidate*> group{leader};
    for (TunedCandidate* candidate : set_->fastest_first()) {
      if (candidate != leader && candidate->may_win && !is_refused(*candidate) &&
          group.size() < kMostContenders &&
          candidate->pace->ratio < kWithinChance * leader->pace->ratio)
        group.push_back(candidate);
    }
    if (group.size() <= 2 || is_late()) return;
    std::ranges::stable_partition(group, [&](auto* any) { return any == &set_->yardstick(); });
    Screening rule("screening the fastest", kContendersRounds);
    Lineup lineup(group);
    race(lineup.field(), set_->request(), rule, {}, lineup.comparisons);
    for (std::size_t i = 0; i < group.size(); ++i) {
      group[i]->take_timing(lineup.measurements[i]);
      const auto ratio = lineup.ratio(0, i);
      if (i == 0 || !ratio) continue;
      const bool is_direct = group.front() == &set_->yardstick();
      group[i]->pace = is_direct ? *ratio : chain_ratios(group.front()->pace->inverted(), *ratio);
    }
  }

  // A race is wasted on one that the output check then faults. Once the time is up and one has
  // been refused, no other that loses precision is examined.
  TunedCandidate* examined_leader() {
    for (TunedCandidate* candidate : set_->fastest_first()) {
      const bool is_free = candidate->is_checked || candidate->is_exact();
      const bool has_time = is_free || has_time_for(*candidate);
      if (!candidate->may_win || !has_time || !judge_->accepts(*candidate)) continue;
      if (examine(*candidate)) return candidate;
    }
    return nullptr;
  }

  bool examine(TunedCandidate& candidate) {
    judge_->examine(candidate, budget_->left_until(until_) / 4);
    const bool is_accepted = judge_->accepts(candidate);
    has_refused_one_ |= !is_accepted;
    return is_accepted;
  }

  // The fastest few, and the fastest that does not mix precisions, to show what mixing gained.
  std::vector<TunedCandidate*> select() {
    TunedCandidate* const leader = examined_leader();
    if (leader == nullptr) return {};
    std::vector<TunedCandidate*> finalists{leader};
    for (TunedCandidate* candidate : set_->fastest_first()) {
      const bool is_close = candidate->pace->ratio < kWithinReach * leader->pace->ratio;
      const bool is_wanted =
          (is_close && finalists.size() < kMostFinalists) ||
          (!is_mixed(*candidate) &&
           std::ranges::all_of(finalists, [](auto* any) { return is_mixed(*any); }));
      if (candidate != leader && candidate->may_win && is_wanted && has_time_for(*candidate) &&
          judge_->accepts(*candidate))
        finalists.push_back(candidate);
    }
    return finalists;
  }

  Lineup run_race(std::span<TunedCandidate* const> candidates, Nanoseconds time,
                  std::int64_t least_replicates) {
    Lineup lineup(candidates);
    race(lineup.field(), set_->request(),
         {.most_time = std::min(time, kMostRaceTime), .least_replicates = least_replicates}, {},
         lineup.comparisons);
    for (std::size_t i = 0; i < candidates.size(); ++i)
      candidates[i]->take_timing(lineup.measurements[i]);
    return lineup;
  }

  void race_among(std::span<TunedCandidate* const> finalists, Choice& choice) {
    if (finalists.size() == 1) {
      choice.winner = finalists.front();
      return;
    }
    const Lineup lineup = run_race(finalists, budget_->left_until(until_) / 3, 1);
    if (!std::ranges::all_of(finalists, &TunedCandidate::is_timed)) return;
    const auto ratio = [&](std::size_t a, std::size_t b) {
      return lineup.ratio(a, b).value_or(RatioEstimate{});
    };
    std::size_t fastest = 0;
    for (std::size_t i = 0; i < finalists.size(); ++i) {
      if (ratio(fastest, i).ratio < 1) fastest = i;
    }
    std::size_t chosen = fastest;
    for (std::size_t i = 0; i < finalists.size(); ++i) {
      if (change_in(*finalists[i]) < change_in(*finalists[chosen]) &&
          ratio(fastest, i).ratio < kLeastGain)
        chosen = i;
    }
    choice.winner = finalists[chosen];
    for (std::size_t i = 0; i < finalists.size(); ++i) {
      const RatioEstimate& behind = choice.behind[finalists[i]] = ratio(chosen, i);
      if (!is_mixed(*choice.winner) || is_mixed(*finalists[i])) continue;
      if (choice.best_uniform == nullptr || behind.ratio < choice.behind[choice.best_uniform].ratio)
        choice.best_uniform = finalists[i];
    }
  }

  // False if the choice does not stand.
  bool confirm(Choice& choice) {
    TunedCandidate& winner = *choice.winner;
    TunedCandidate& original = *(choice.original = &set_->original_beside(winner));
    const std::array pair{&original, &winner};
    if (&original == &winner) {
      Measurement alone = winner.untimed;
      RunRequest request = set_->request();
      request.timing.time = std::clamp(budget_->left_until(until_), kSecond / 10, kSecond);
      time_alone(alone, request, [](const LiveSession&) {});
      winner.take_timing(alone);
      return winner.is_timed();
    }
    choice.confirmation =
        run_race(pair, budget_->left_until(until_) * 2 / 3, kReplicatesToConfirm).ratio(0, 1);
    if (const auto& error = original.untimed.error) throw error->with_context(original.label());
    if (!choice.confirmation) return false;
    if (choice.confirmation->verdict() == Verdict::kFaster || !original.may_win) return true;
    if (judge_->accepts(original) && examine(original))
      choice = {.winner = &original, .original = &original};
    return true;
  }

  TunedSet* set_;
  Judge* judge_;
  Budget* budget_;
  double until_;
  bool has_refused_one_ = false;
};

}  // namespace

Choice hold_finals(TunedSet& set, Judge& judge, Budget& budget, double until) {
  return Finals(set, judge, budget, until).hold();
}

}  // namespace nnlap
