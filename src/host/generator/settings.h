#pragma once

#include <deque>

#include "host/generator/language_model.h"
#include "host/request/generate_request.h"

namespace nnlap {

// The model whose context limit is the smallest. Null if none states one.
const LanguageModel* most_limited(const std::deque<LanguageModel>& models);

// Every depth at every length of prompt. `prompt_tokens` is the length of a prompt that the user
// gave. Refuses a setting that does not fit the context, and shrinks only what was not asked for.
std::vector<GenerationSetting> choose_settings(const GenerateRequest& request,
                                               std::optional<std::int64_t> prompt_tokens,
                                               const LanguageModel* limited);

}  // namespace nnlap
