#include "host/generator/scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/stats/paired.h"
#include "core/stats/student.h"

namespace nnlap {
namespace {

// A token that a model rules out would make any mean infinite.
constexpr double kLowestLog = -100;

constexpr std::size_t kStretches = 16;
constexpr std::size_t kLeastStretches = 3;

double plain_mean(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

}  // namespace

std::optional<Prediction> Prediction::from(std::span<const float> logits) {
  const auto top = std::ranges::max_element(logits);
  Prediction prediction;
  prediction.top_ = static_cast<TokenId>(top - logits.begin());
  std::vector<double>& logs = prediction.logs_;
  std::vector<double>& odds = prediction.probabilities_;
  logs.resize(logits.size());
  odds.resize(logits.size());
  double sum = 0;
  for (std::size_t i = 0; i < logits.size(); ++i) {
    logs[i] = std::max(double{logits[i]} - *top, kLowestLog);  // Keeps a NaN, as the first.
    sum += odds[i] = std::exp(logs[i]);
  }
  if (std::isnan(sum)) return std::nullopt;
  const double log_sum = std::log(sum);
  for (double& each : logs) each -= log_sum;
  for (double& each : odds) each /= sum;
  return prediction;
}

TokenId Prediction::token_at(double share) const {
  const auto found = std::ranges::find_if(
      probabilities_, [&](double probability) { return (share -= probability) < 0; });
  return found == probabilities_.end() ? top_
                                       : static_cast<TokenId>(found - probabilities_.begin());
}

double Prediction::entropy() const {
  return -std::inner_product(logs_.begin(), logs_.end(), probabilities_.begin(), 0.0);
}

double Prediction::divergence_of(const Prediction& other) const {
  double sum = 0;
  for (std::size_t i = 0; i < logs_.size(); ++i)
    sum += probabilities_[i] * (logs_[i] - other.logs_[i]);
  return std::max(sum, 0.0);
}

void Signal::add(const Prediction& prediction) {
  const std::span<const double> probabilities = prediction.probabilities();
  sums_.resize(probabilities.size());
  std::ranges::transform(sums_, probabilities, sums_.begin(), std::plus());
  entropies_ += prediction.entropy();
  ++count_;
}

double Signal::nats() const {
  if (count_ == 0) return 0;
  double entropy_of_mean = 0;
  for (const double sum : sums_) entropy_of_mean -= sum / count_ * std::log(sum / count_);
  return std::max(0.0, entropy_of_mean - (entropies_ / count_));
}

Figure mean_in_stretches(std::span<const double> values) {
  const double mean = plain_mean(values);
  const std::size_t count = std::min(kStretches, values.size());
  if (count < kLeastStretches) return {mean};
  double squares = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = i * values.size() / count;
    const std::size_t end = (i + 1) * values.size() / count;
    squares += std::pow(plain_mean(values.subspan(first, end - first)) - mean, 2);
  }
  const double reach = student_bound(count - 1, kUsualRisk) *
                       std::sqrt(squares / static_cast<double>(count * (count - 1)));
  return {mean, Interval{mean - reach, mean + reach}};
}

Figure exponential(const Figure& figure) {
  if (!figure.interval) return {std::exp(figure.value)};
  return {std::exp(figure.value),
          Interval{std::exp(figure.interval->low), std::exp(figure.interval->high)}};
}

}  // namespace nnlap
