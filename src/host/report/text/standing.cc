#include "host/report/text/standing.h"

#include "core/base/text.h"

namespace nnlap {

Tone tone_of(const Result& result) {
  if (result.has_wrong_outputs()) return Tone::kBad;
  if (!result.timing) return Tone::kFaint;
  return result.standing() == Standing::kPassed ? Tone::kPlain : Tone::kCaution;
}

Tone tone_of(const Findings& findings, std::size_t result) {
  const Tone tone = tone_of(findings.results[result]);
  return tone == Tone::kPlain && result == findings.winner ? Tone::kGood : tone;
}

std::vector<std::size_t> close_rivals(const Findings& findings) {
  const std::size_t winner = *findings.winner;
  std::vector<std::size_t> rivals = findings.ranking(winner);
  std::erase_if(rivals, [&](std::size_t i) {
    const auto estimate = findings.ratio(winner, i);
    return !estimate || estimate->verdict() == Verdict::kSlower ||
           findings.results[i].standing() != findings.results[winner].standing();
  });
  return rivals;
}

std::string list_labels(const Findings& findings, std::span<const std::size_t> results) {
  constexpr std::size_t kMostListed = 3;
  std::vector<std::string> labels;
  for (const std::size_t i : results.first(std::min(results.size(), kMostListed)))
    labels.push_back(findings.results[i].label);
  if (results.size() > kMostListed)
    labels.push_back(fmt::format("and {} more", results.size() - kMostListed));
  return join(labels, "; ");
}

}  // namespace nnlap
