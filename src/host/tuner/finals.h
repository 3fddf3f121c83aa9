#pragma once

#include "host/tuner/judge.h"

namespace nnlap {

// The choice among the candidates that the judge accepts.
struct Choice {
  TunedCandidate* winner = nullptr;
  TunedCandidate* original = nullptr;         // Beside the winner.
  std::optional<RatioEstimate> confirmation;  // The winner's time over the original's.
  TunedCandidate* best_uniform = nullptr;     // If the winner mixes precisions.

  // Each finalist's time over the winner's.
  std::map<const TunedCandidate*, RatioEstimate> behind;
};

// Examines and races the fastest few, and then sets the winner against the original in rounds that
// did not pick it. It should be over by this share of the time budget. There is no winner if every
// candidate fails or is refused.
Choice hold_finals(TunedSet& set, Judge& judge, Budget& budget, double until);

}  // namespace nnlap
