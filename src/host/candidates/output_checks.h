#pragma once

#include <map>
#include <set>

#include "host/candidates/candidate_set.h"

namespace nnlap {

// Judges the outputs of a set's candidates, each against its model's reference.
class OutputChecks {
 public:
  // `set` must outlive this object.
  explicit OutputChecks(CandidateSet& set);

  // Runs a candidate once over the samples, untimed, and judges its outputs. An Error is its
  // failure.
  void qualify(ComparedCandidate& candidate);
  void qualify_all();

  // For a worker that was timed, since a backend may go wrong only after many runs.
  Standing recheck(std::size_t index, LiveSession session);

 private:
  struct Standard {
    std::optional<Reference> reference;
    std::optional<std::string> voucher;  // What passed against the reference; empty if none would.
  };

  verify::Implementation implementation_of(const ComparedCandidate& candidate,
                                           verify::Evaluator session);
  ComparedModel& find_standard_for(ComparedCandidate& candidate);
  void give_reference(const ComparedModel& model, const ComparedCandidate* last_resort);
  void check(ComparedCandidate& candidate, verify::Implementation implementation);
  void release_vouched(const ComparedModel& model);

  CandidateSet* set_;
  MemoryLimit limit_;
  SessionPool pool_;
  std::map<const ComparedModel*, Standard> standards_;
  // Candidates that agree with a reference that has the same kernels, which alone proves nothing.
  std::set<ComparedCandidate*> awaiting_voucher_;
};

}  // namespace nnlap
