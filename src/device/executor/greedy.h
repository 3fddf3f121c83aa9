#pragma once

#include <optional>
#include <span>

#include "core/plan/generation.h"

namespace nnlap {

// The first token with the highest score. Nothing if a score is NaN, or the highest is infinite.
std::optional<TokenId> choose_greedily(std::span<const float> logits);

}  // namespace nnlap
