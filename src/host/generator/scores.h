#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/plan/generation.h"
#include "host/result/generation.h"

// The arithmetic of a decoder's scores. Pure functions; all that is in logarithms is in nats.
namespace nnlap {

// What one row of scores says of the next token.
class Prediction {
 public:
  // Nothing if a score is NaN, or the highest is infinite.
  static std::optional<Prediction> from(std::span<const float> logits);

  TokenId top() const { return top_; }
  double surprise_at(TokenId token) const { return -logs_[token]; }
  TokenId token_at(double share) const;  // Of the probability, summed from token 0.
  double entropy() const;
  std::span<const double> probabilities() const { return probabilities_; }

  // KL(this ‖ other).
  double divergence_of(const Prediction& other) const;

 private:
  Prediction() = default;

  std::vector<double> logs_;
  std::vector<double> probabilities_;
  TokenId top_ = 0;
};

// How much a model's predictions depend on the text: their mean divergence from their own average.
// A model that ignored the text would diverge from this one by at least as much.
class Signal {
 public:
  void add(const Prediction& prediction);
  double nats() const;

 private:
  std::vector<double> sums_;
  double entropies_ = 0;
  double count_ = 0;
};

// The mean of a series. Neighbours are alike, so the interval comes from
// the means of stretches. There must be a value.
Figure mean_in_stretches(std::span<const double> values);

// e to the figure, and to each end of its interval.
Figure exponential(const Figure& figure);

}  // namespace nnlap
