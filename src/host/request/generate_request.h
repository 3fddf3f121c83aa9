#pragma once

#include "core/plan/generation.h"
#include "host/request/request.h"

namespace nnlap {

// At most one is given.
struct PromptRequest {
  std::optional<std::string> text;
  std::vector<TokenId> ids;
  std::vector<std::int64_t> lengths;  // A sweep, of tokens that nnlap chooses.
};

inline constexpr std::int64_t kLeastWindow = 8;  // Tokens.

struct QualityRequest {
  std::string text_file;  // In place of nnlap's own passage.
  std::optional<std::int64_t> window;
  std::optional<std::int64_t> windows;
  std::optional<double> max_kl;  // In place of the limit that suits the precision.
};

// Each model on each of the backends that take it, or else on its format's own, at each setting.
// What is absent is chosen to fit the models' context.
struct GenerateRequest {
  ComparisonRequest comparison;
  std::optional<int> threads;  // For a backend that names none.
  std::string tokenizer;       // A tokenizer.json, in place of each model's own.
  PromptRequest prompt;
  std::optional<std::int64_t> new_tokens;
  std::vector<std::int64_t> depths;  // A sweep.
  std::optional<std::int64_t> context;
  QualityRequest quality;
  bool measures_bandwidth = true;
};

}  // namespace nnlap
