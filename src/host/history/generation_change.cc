#include "host/history/generation_change.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace nnlap {
namespace {

// Forced tokens leave no chance in a perplexity, but other kernels round a quantised model's
// activations in another way.
constexpr double kPerplexityRounding = 1.02;

// A divergence has moved if it did so by both.
constexpr double kNotableDivergenceFactor = 1.25;
constexpr double kNotableNats = 0.001;

std::optional<double> score_in(const Generation& generation,
                               std::optional<Figure> Quality::* score) {
  if (!generation.quality || !(*generation.quality.*score)) return std::nullopt;
  return (*generation.quality.*score)->value;
}

// Both must have a quality.
bool scored_the_same_text(const Generation& before, const Generation& after) {
  const auto basis_of = [](const Generation& generation) {
    const Quality& quality = *generation.quality;
    return std::tuple(quality.hash, quality.window, quality.scored_tokens,
                      generation.decoder ? generation.decoder->vocabulary : 0);
  };
  return basis_of(before) == basis_of(after);
}

std::optional<Change> first_other_token(const Result& before, const Result& after) {
  const Generation& a = *before.generation;
  const Generation& b = *after.generation;
  if (a.prompt_source != b.prompt_source || (uses_seed(after) && before.seed != after.seed))
    return std::nullopt;
  const auto [earlier, later] = std::ranges::mismatch(a.tokens, b.tokens);
  if (earlier == a.tokens.end() || later == b.tokens.end()) return std::nullopt;
  return Change{fmt::format("new token {}, the first to differ", earlier - a.tokens.begin() + 1),
                std::to_string(*earlier), std::to_string(*later)};
}

std::optional<Change> moved_divergence(const Generation& before, const Generation& after) {
  const auto a = score_in(before, &Quality::kl_divergence);
  const auto b = score_in(after, &Quality::kl_divergence);
  if (!a || !b || !scored_the_same_text(before, after)) return std::nullopt;
  const auto [low, high] = std::minmax(*a, *b);
  if (high <= std::max(low * kNotableDivergenceFactor, low + kNotableNats)) return std::nullopt;
  return Change{"KL divergence", fmt::format("{:.4f}", *a), fmt::format("{:.4f}", *b)};
}

}  // namespace

OutputChange judge_quality_change(const Result& before, const Result& after) {
  using enum OutputChange::Kind;
  const auto a = score_in(*before.generation, &Quality::perplexity);
  const auto b = score_in(*after.generation, &Quality::perplexity);
  if (!a || !b)
    return {kNotCompared, fmt::format("the {} result has no perplexity", a ? "new" : "old")};
  if (!scored_the_same_text(*before.generation, *after.generation))
    return {kNotCompared, "the two were scored on other texts or windows"};
  if (!std::isfinite(*a)) return {kNotCompared, "the old perplexity is not finite"};
  if (!std::isfinite(*b)) return {kChanged, "the perplexity is no longer finite"};
  if (std::max(*a, *b) <= std::min(*a, *b) * kPerplexityRounding) return {kSame};
  return {.kind = kChanged,
          .reason = fmt::format("the perplexity {} from {:.2f} to {:.2f}",
                                *b > *a ? "rose" : "fell", *a, *b),
          .is_better = *b < *a};
}

std::vector<Change> list_generation_changes(const Result& before, const Result& after) {
  std::vector<Change> changes;
  for (const auto& change : {first_other_token(before, after),
                             moved_divergence(*before.generation, *after.generation)}) {
    if (change) changes.push_back(*change);
  }
  return changes;
}

}  // namespace nnlap
