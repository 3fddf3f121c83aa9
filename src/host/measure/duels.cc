#include "host/measure/duels.h"

#include <algorithm>
#include <cmath>

namespace nnlap {

RoundTimes times_of(const protocol::Block& block, bool in_streams) {
  constexpr std::size_t kRunsToScatter = 3;
  const std::vector<double> times(block.times.begin(), block.times.end());
  const double median = median_of(times);
  RoundTimes round{in_streams ? kSecond / block.throughput : median,
                   costs_by_sample(times, block.samples), in_streams};
  if (times.size() >= kRunsToScatter) {
    double deviations = 0;
    for (const double time : times) deviations += std::abs(time - median);
    round.scatter = deviations / (median * static_cast<double>(times.size()));
  }
  return round;
}

void Duels::add(std::int64_t replicate, std::size_t a, const RoundTimes& a_times, std::size_t b,
                const RoundTimes& b_times) {
  duels_[std::minmax(a, b)].add(replicate, a < b ? a_times : b_times, a < b ? b_times : a_times);
  candidates_ = std::max({candidates_, a + 1, b + 1});
}

std::optional<Comparison> Duels::compare_directly(std::size_t a, std::size_t b, double risk) const {
  const auto duel = duels_.find(std::minmax(a, b));
  if (duel == duels_.end()) return std::nullopt;
  const auto oriented = [&](const RatioEstimate& ratio) {
    return a < b ? ratio : ratio.inverted();
  };
  const RatioEstimate median = oriented(*duel->second.by_median(risk));
  if (const auto mean = duel->second.by_mean(risk))
    return Comparison{a, b, oriented(*mean), median};
  return Comparison{a, b, median};
}

std::optional<Comparison> Duels::compare(std::size_t a, std::size_t b, double risk) const {
  if (auto direct = compare_directly(a, b, risk)) return direct;
  std::optional<Comparison> best;
  std::int64_t most_rounds = 0;
  for (std::size_t third = 0; third < candidates_; ++third) {
    const auto to_a = compare_directly(third, a, risk);
    const auto to_b = to_a ? compare_directly(third, b, risk) : std::nullopt;
    if (!to_b) continue;
    const std::int64_t rounds = std::min(to_a->estimate.rounds, to_b->estimate.rounds);
    if (rounds <= most_rounds) continue;
    most_rounds = rounds;
    best = {a, b, chain_ratios(to_a->estimate, to_b->estimate)};
  }
  return best;
}

std::optional<RatioEstimate> Duels::ratio(std::size_t a, std::size_t b, double risk) const {
  const auto comparison = compare(a, b, risk);
  return comparison ? std::optional(comparison->estimate) : std::nullopt;
}

}  // namespace nnlap
