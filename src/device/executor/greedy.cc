#include "device/executor/greedy.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace nnlap {
namespace {

// No compiler vectorises a maximum of floats unasked, and a plain loop over a large vocabulary
// takes a hundredth of a small model's step.
using Lanes = float __attribute__((vector_size(16)));
constexpr std::size_t kLanes = 4;
constexpr std::size_t kChains = 4;  // Independent of each other, so that they overlap.
constexpr std::size_t kStretch = 512;
constexpr float kLowest = -std::numeric_limits<float>::infinity();

// NaN if any score is NaN.
float highest_of(std::span<const float> scores) {
  std::array<Lanes, kChains> highs{};
  highs.fill(Lanes{} + kLowest);
  auto unordered = Lanes{} != Lanes{};
  for (; scores.size() >= kChains * kLanes; scores = scores.subspan(kChains * kLanes)) {
#pragma GCC unroll 4
    for (std::size_t chain = 0; chain < kChains; ++chain) {
      Lanes some;
      std::memcpy(&some, &scores[chain * kLanes], sizeof some);
      highs[chain] = some > highs[chain] ? some : highs[chain];
      unordered |= some != some;  // NOLINT(misc-redundant-expression): true only for NaN.
    }
  }
  float highest = kLowest;
  bool has_nan = false;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    for (const Lanes& high : highs) highest = std::max(highest, float{high[lane]});
    has_nan |= unordered[lane] != 0;
  }
  for (const float score : scores) {
    highest = std::max(highest, score);
    has_nan |= std::isnan(score);
  }
  return has_nan ? std::numeric_limits<float>::quiet_NaN() : highest;
}

}  // namespace

std::optional<TokenId> choose_greedily(std::span<const float> logits) {
  float best = kLowest;
  std::size_t best_stretch = 0;
  for (std::size_t start = 0; start < logits.size(); start += kStretch) {
    const float highest =
        highest_of(logits.subspan(start, std::min(kStretch, logits.size() - start)));
    if (std::isnan(highest)) return std::nullopt;
    if (highest <= best) continue;
    best = highest;
    best_stretch = start;
  }
  if (std::isinf(best)) return std::nullopt;
  return static_cast<TokenId>(std::ranges::find(logits.subspan(best_stretch), best) -
                              logits.begin());
}

}  // namespace nnlap
