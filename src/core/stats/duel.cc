#include "core/stats/duel.h"

namespace nnlap {
namespace {

// More would tell little, and the race asks for an estimate after every round.
constexpr std::uint8_t kMostEntriesForASample = 32;

}  // namespace

void Duel::add(std::size_t replicate, const RoundTimes& a, const RoundTimes& b) {
  std::vector<double> ratios;
  for (const auto& [first, second] : like_samples(a.samples, b.samples)) {
    ratios.push_back(second.median / first.median);
    if (first.sample >= entries_.size()) entries_.resize(first.sample + 1);
    if (entries_[first.sample] == kMostEntriesForASample) continue;
    ++entries_[first.sample];
    samples_.push_back(first.sample);
    times_a_.push_back(first.median);
    times_b_.push_back(second.median);
  }
  if (replicate >= ratios_.size()) ratios_.resize(replicate + 1);
  ratios_[replicate].push_back(
      {ratios.empty() || a.by_rate ? b.time / a.time : quantile(ratios, 0.5),
       a.scatter && b.scatter ? std::optional(*a.scatter + *b.scatter) : std::nullopt});
}

std::optional<RatioEstimate> Duel::by_median(double risk) const {
  return estimate_ratio(ratios_, risk);
}

std::optional<RatioEstimate> Duel::by_mean(double risk) const {
  auto mean = uneven_mean_ratio(costs_by_sample(times_a_, samples_),
                                costs_by_sample(times_b_, samples_), risk);
  if (!mean) return std::nullopt;
  for (const std::vector<RoundRatio>& replicate : ratios_) {
    mean->replicates += replicate.empty() ? 0 : 1;
    mean->rounds += std::ssize(replicate);
  }
  return mean;
}

std::optional<RatioEstimate> Duel::estimate(double risk) const {
  const auto mean = by_mean(risk);
  return mean ? mean : by_median(risk);
}

}  // namespace nnlap
