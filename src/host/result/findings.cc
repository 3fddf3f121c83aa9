#include "host/result/findings.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace nnlap {

std::optional<RatioEstimate> Findings::ratio(std::size_t a, std::size_t b) const {
  for (const Comparison& comparison : comparisons) {
    if (comparison.a == a && comparison.b == b) return comparison.estimate;
    if (comparison.a == b && comparison.b == a) return comparison.estimate.inverted();
  }
  return std::nullopt;
}

std::optional<RatioEstimate> Findings::ratio(
    std::size_t a, std::size_t b, std::optional<RatioEstimate> Comparison::* kind) const {
  for (const Comparison& comparison : comparisons) {
    const std::optional<RatioEstimate>& estimate = comparison.*kind;
    if (!estimate) continue;
    if (comparison.a == a && comparison.b == b) return estimate;
    if (comparison.a == b && comparison.b == a) return estimate->inverted();
  }
  return std::nullopt;
}

std::optional<RatioEstimate> Findings::median_ratio(std::size_t a, std::size_t b) const {
  return ratio(a, b, &Comparison::by_median);
}

std::optional<RatioEstimate> Findings::ratio_at(const Gate& limits, std::size_t b) const {
  const auto estimate = ratio(0, b);
  const auto median = median_ratio(0, b);
  return median && limits.refuses(*median) && !limits.refuses(*estimate) ? median : estimate;
}

std::vector<std::size_t> Findings::ranking(std::size_t base) const {
  std::vector<std::size_t> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    return i == base ? 1
                     : ratio(base, i)
                           .value_or(RatioEstimate{std::numeric_limits<double>::infinity()})
                           .ratio;
  });
  return order;
}

std::optional<std::size_t> Findings::fastest(
    const std::function<bool(const Result&)>& is_eligible) const {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!results[i].timing || !is_eligible(results[i])) continue;
    if (!best || ratio(*best, i).value_or(RatioEstimate{}).ratio < 1) best = i;
  }
  return best;
}

std::optional<std::size_t> Findings::best(
    const std::function<bool(const Result&)>& is_eligible) const {
  for (const Standing standing : {Standing::kPassed, Standing::kUnchecked}) {
    for (const bool dropped : {false, true}) {
      const auto found = fastest([&](const Result& result) {
        return result.standing() == standing && is_eligible(result) &&
               (result.timing->stop_reason == StopReason::kDropped) == dropped;
      });
      if (found) return found;
    }
  }
  return std::nullopt;
}

const Result* Findings::principal() const {
  if (is_a_search()) return winner ? &results[*winner] : nullptr;
  const auto has_plan = [](const Result& result) { return result.backend.plan.has_value(); };
  auto found = best(has_plan);
  if (!found) found = winner;
  if (!found) found = fastest(has_plan);
  if (!found) found = fastest([](const Result&) { return true; });
  return found ? &results[*found] : nullptr;
}

std::optional<double> Findings::planned_speedup() const {
  if (!planning || !winner || !planning->best_single) return std::nullopt;
  if (!results[*winner].backend.plan) return 1;
  if (!planning->confirmation) return std::nullopt;
  return planning->confirmation->inverted().ratio;
}

std::optional<RatioEstimate> Findings::tuned_speedup() const {
  if (!tuning || !winner) return std::nullopt;
  return tuning->confirmation.value_or(RatioEstimate{}).inverted();
}

std::optional<double> bound_of(const RatioEstimate& estimate) {
  if (!estimate.interval) return std::nullopt;
  return std::max(1 - estimate.interval->low, estimate.interval->high - 1);
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames{"faster", "slower", "same", "undecided"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

}  // namespace nnlap
