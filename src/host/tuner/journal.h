#pragma once

#include <filesystem>

#include "host/tuner/tuned_candidate.h"

namespace nnlap {

// Keeps each candidate's screening and accuracy in the cache as soon as they are known, so that a
// command that was cut short goes on where it stopped. Finals are always run afresh.
class Journal {
 public:
  // `conditions` names all that a pace or an accuracy depends on, beyond the candidate itself.
  Journal(std::string conditions, bool start_afresh)
      : conditions_(std::move(conditions)), start_afresh_(start_afresh) {}

  // Gives the candidate what is on record and it lacks. False if there is nothing.
  bool recall(TunedCandidate& candidate) const;

  // A failure is not recorded, since its cause may pass. Nor does a failure to write matter.
  void record(const TunedCandidate& candidate) const;

 private:
  std::filesystem::path path_of(const TunedCandidate& candidate) const;

  std::string conditions_;
  bool start_afresh_;
};

}  // namespace nnlap
