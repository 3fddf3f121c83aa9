#include "result/findings.h"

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

const Result* Findings::principal() const {
  if (planning) return winner ? &results[*winner] : nullptr;
  auto best = fastest([](const Result& result) { return result.backend.plan.has_value(); });
  if (!best) best = winner ? winner : fastest([](const Result&) { return true; });
  return best ? &results[*best] : nullptr;
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames{"faster", "slower", "same", "undecided"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

}  // namespace nnlap
