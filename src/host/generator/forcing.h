#pragma once

#include "host/generator/scores.h"
#include "host/generator/script.h"

// Forcing a text's tokens on decoders, and keeping what they predict. The text is cut into windows,
// as llama-perplexity cuts it. Each begins with an empty cache; its first half is read at once, and
// its second is forced token by token, and scored. So both kinds of step are tested.
namespace nnlap {

struct Windows {
  std::int64_t length = 0;
  std::vector<TokenIds> tokens;

  std::int64_t first_scored() const { return (length / 2) + 1; }
  std::int64_t scored_in_each() const { return length - first_scored(); }
};

// None if the models' context is too short for any. Refuses a request that cannot be met.
Windows cut_windows(const Script& script, const QualityRequest& request,
                    std::optional<std::int64_t> context_limit);

// Replaces each window but its first token with what the entrant draws from its own predictions.
// Rounding harms a trained model far more on tokens that are drawn evenly than on any text.
void draw_windows(Entrant& entrant, std::uint64_t seed, Windows& windows);

// What one entrant made of the windows. Each list has a value for each scored token.
struct ScoredText {
  bool is_finite = true;  // If not, the rest is incomplete.
  std::vector<double> surprises;
  Signal signal;

  // From the reference; empty for the reference itself.
  std::vector<double> divergences;
  std::vector<double> top_agreements;

  // At a few tokens: how far the prediction moves if the tokens before are read at once, and not
  // one by one. A model may have other code for an empty cache.
  std::vector<double> self_divergences_from_empty;
  std::vector<double> self_divergences_at_depth;
};

// One for each entrant. The first is the reference; if it fails, or is not finite, the others
// have no divergences. One worker is resident at a time. An entrant that fails gets the error.
std::vector<ScoredText> force_windows(std::span<Entrant* const> entrants, const Windows& windows,
                                      Observer& observer);

}  // namespace nnlap
