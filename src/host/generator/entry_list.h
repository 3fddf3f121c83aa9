#pragma once

#include <deque>

#include "host/generator/entrant.h"
#include "host/request/generate_request.h"

namespace nnlap {

// The entrants of one command: each model on each of the backends that take it, or on its format's
// own if none does.
class EntryList {
 public:
  // Loads no model into an engine. `request` must outlive this object.
  explicit EntryList(const GenerateRequest& request);

  Runner& runner() { return runner_; }
  const std::deque<LanguageModel>& models() const { return models_; }
  std::span<Entrant> entrants() { return entrants_; }

  // Those that have no error.
  std::vector<Entrant*> able();

  // Has each entrant generate two tokens, which tells its settings.
  void try_out();

  // Throws unless the device has the memory for the model's weights and such a cache, which
  // `options` set.
  void require_room(const LanguageModel& model, std::int64_t context,
                    std::string_view options) const;

 private:
  void add(const LanguageModel& model, const std::optional<BackendSpec>& backend);

  const GenerateRequest* request_;
  std::deque<LanguageModel> models_;
  Runner runner_;
  std::vector<Entrant> entrants_;
};

}  // namespace nnlap
