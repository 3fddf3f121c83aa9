#pragma once

#include <map>
#include <set>

#include "host/candidates/accuracy_checks.h"
#include "host/candidates/candidate_set.h"

namespace nnlap {

// Judges the outputs of a set's candidates, each against its model's reference, and holds them
// to any accuracy budget.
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

  // For a plan: how long qualify() may spend, in all, on candidates that need the budget.
  void screen_accuracy_for(Nanoseconds time) { accuracy_.screen_for(time); }

  // For a plan: how long each candidate has for the given samples, unless the user has said.
  void check_samples_for(Nanoseconds time) { check_time_ = time; }

  // Judges a plan's choice again, and measures its accuracy for this long.
  void confirm_accuracy(ComparedCandidate& candidate, Nanoseconds time);

 private:
  struct Standard {
    std::optional<Reference> reference;
    std::optional<std::string> voucher;  // What passed against the reference; empty if none would.
  };

  verify::Implementation implementation_of(const ComparedCandidate& candidate,
                                           verify::Evaluator session);
  ComparedModel& shared_standard();
  ComparedModel& find_standard_for(ComparedCandidate& candidate);
  void give_reference(const ComparedModel& model, const ComparedCandidate* last_resort);
  void give_shared_reference(const ComparedModel& standard);
  void check(ComparedCandidate& candidate, verify::Implementation implementation);
  bool assess(ComparedCandidate& candidate, verify::Implementation& implementation,
              Nanoseconds check_time);
  void close_references();
  void release_vouched(const ComparedModel& model);

  CandidateSet* set_;
  MemoryLimit limit_;
  SessionPool pool_;
  std::map<const ComparedModel*, Standard> standards_;
  AccuracyChecks accuracy_;
  std::optional<Nanoseconds> check_time_;
  // Candidates that agree with a reference that has the same kernels, which alone proves nothing.
  std::set<ComparedCandidate*> awaiting_voucher_;
};

}  // namespace nnlap
