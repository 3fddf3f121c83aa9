#include "result/findings.h"

#include <array>

namespace nnlap {

std::optional<RatioEstimate> Findings::ratio(std::size_t a, std::size_t b) const {
  for (const Comparison& comparison : comparisons) {
    if (comparison.a == a && comparison.b == b) return comparison.estimate;
    if (comparison.a == b && comparison.b == a) return comparison.estimate.inverted();
  }
  return std::nullopt;
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames{"faster", "slower", "same", "undecided"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

}  // namespace nnlap
