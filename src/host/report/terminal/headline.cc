#include "host/report/terminal/headline.h"

#include <fmt/format.h>

#include <algorithm>

namespace nnlap {

Page& flag_wrong_outputs(Page& page, std::span<const Result> results) {
  const auto wrong = std::ranges::count_if(results, &Result::has_wrong_outputs);
  if (wrong == 0) return page;
  return page.add(results.size() == 1
                      ? "Output differs: "
                      : fmt::format("Output differs in {} of {}: ", wrong, results.size()),
                  Tone::kBad);
}

std::string with_standing(std::string verdict, const Findings& findings, std::size_t base,
                          std::size_t row) {
  const Standing standing = findings.results[row].standing();
  if (standing == Standing::kWrong) {
    const bool ahead = findings.ratio(base, row).value_or(RatioEstimate{}).ratio < 1;
    return ahead || verdict.empty() ? "DIFFERS" : verdict + ", DIFFERS";
  }
  if (findings.winner && standing < findings.results[*findings.winner].standing())
    verdict += ", unchecked";
  return verdict;
}

}  // namespace nnlap
