#pragma once

#include "host/generator/language_model.h"
#include "host/workload/description.h"
#include "host/workload/live_session.h"

namespace nnlap {

using TokenIds = std::vector<TokenId>;

// What a worker is to generate from.
struct GenerationInputs {
  TokenIds history;
  TokenIds prompt;
  GenerationPlan plan;
};

// One model on one backend. At each setting, it makes one candidate.
struct Entrant {
  Runner* runner = nullptr;
  const LanguageModel* model = nullptr;
  Description description;
  Plan plan;
  std::optional<Error> error;  // From before any timing. It holds at every setting.

  // Of a trial generation, with `decoder` set.
  EffectiveSettings settings;
  std::int64_t trial_peak_kb = 0;

  std::vector<Nanoseconds> loads;  // Of the engine and the model, in each worker so far.

  Check check;
  std::optional<Quality> quality;
  Nanoseconds check_time = 0;

  const std::string& label() const { return description.label; }
  std::int64_t vocabulary() const { return settings.decoder->vocabulary; }

  // In a fresh worker, whose cache holds the history.
  LiveSession open(const GenerationInputs& inputs);

  // The same, with an empty cache, for forcing tokens and for the tokenizer.
  LiveSession open_idle(std::int64_t context) { return open({{}, {0}, {context, 1}}); }

  // Calls `body` unless there is an error already. An Error from `body` becomes that error.
  void attempt(const std::function<void()>& body);
};

}  // namespace nnlap
