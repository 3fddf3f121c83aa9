#pragma once

#include "host/planner/field.h"

// The final race, and the choice. Costs only pick the finalists, since the fastest of many is
// partly the luckiest; what is chosen, and the gain reported, come from fresh processes.
//
//   plain        a single backend with the settings that it was named or found with
//   challenger   a split, or a backend with a tunable. It must beat the best plain one clearly
namespace nnlap {

// Indices are of the field.
struct Outcome {
  std::optional<std::size_t> winner;
  std::optional<std::size_t> best_single;
  std::optional<std::size_t> best_split;
  std::optional<RatioEstimate> confirmation;  // The best split over the best single.
  std::optional<Comparison> rematch;          // The two best singles.
};

class Finals {
 public:
  // The field must outlive this object.
  explicit Finals(Field& field) : field_(&field) {}

  void count_as_challenger(std::size_t single) { tuned_.insert(single); }

  // Races the leader, the checked splits, and the singles that are close to the leader or ahead of
  // it, for as long as the budget holds and something is in doubt.
  void race();

  // By all that is known now, so it may be asked at any time, and again after a candidate fails.
  Outcome choose() const;

  // Of every two candidates that were timed: from the race, or else through the yardsticks.
  std::vector<Comparison> comparisons() const;

 private:
  bool is_challenger(std::size_t index) const;
  std::vector<std::size_t> find_finalists();
  std::optional<RatioEstimate> raced_ratio(std::size_t a, std::size_t b) const;
  bool is_faster(std::size_t a, std::size_t b) const;
  bool beats(std::size_t challenger, std::size_t holder) const;
  std::optional<std::size_t> best_of(const std::function<bool(std::size_t)>& is_eligible) const;

  Field* field_;
  std::set<std::size_t> tuned_;
  std::vector<Comparison> raced_;
};

}  // namespace nnlap
