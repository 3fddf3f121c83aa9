#pragma once

#include "host/tuner/judge.h"
#include "host/tuner/mix_search.h"

namespace nnlap {

// What was measured of each operator that a recipe quantises.
struct OperatorCost {
  OperatorError loss;
  std::optional<double> time;  // In float, in nanoseconds.
};

// Mends candidates that are fast but miss the budget, by keeping some of their operators precise.
class Mixer {
 public:
  // `lossless` is the variant whose operators the maker numbers. All must outlive this object.
  Mixer(VariantSet& variants, Variant& lossless, TunedSet& set, Judge& judge, Budget& budget)
      : variants_(&variants), lossless_(&lossless), set_(&set), judge_(&judge), budget_(&budget) {}

  // Takes the fastest first, for as long as one could beat the best that is accepted. Returns how
  // many were left when this share of the time budget was spent.
  std::int64_t mix(double until);

  // Empty unless that recipe was mixed.
  std::span<const OperatorCost> costs_of(const Recipe& recipe) const;

 private:
  // Screens the candidate that keeps this many operators precise. Null if it cannot be made.
  using Attempt = std::function<TunedCandidate*(std::size_t count)>;

  bool can_win(const TunedCandidate& candidate, double lead);
  void keep_in_float(TunedCandidate& missed);
  void keep_an_end_in_f32(TunedCandidate& missed);
  TunedCandidate* search(MixSearch search, int most_tries, const Attempt& attempt);
  std::map<std::size_t, double> time_operators(Variant& variant, BackendSpec backend);

  VariantSet* variants_;
  Variant* lossless_;
  TunedSet* set_;
  Judge* judge_;
  Budget* budget_;
  double until_ = 0;
  std::map<std::string, std::vector<OperatorCost>> costs_;  // By recipe.
};

}  // namespace nnlap
