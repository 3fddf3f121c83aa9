#pragma once

#include <map>

#include "host/accuracy/assessor.h"
#include "host/candidates/candidate_set.h"

namespace nnlap {

// The model that a candidate's outputs are set against, and what runs it, if anything does.
struct Original {
  const ComparedModel* model = nullptr;
  verify::Implementation* implementation = nullptr;
};

// Decides which of a set's candidates have their accuracy measured, and for how long.
class AccuracyChecks {
 public:
  // `set` must outlive this object.
  explicit AccuracyChecks(CandidateSet& set);

  // A plan measures only candidates that need the budget to be chosen, for this long in all, until
  // it has a choice to measure.
  void screen_for(Nanoseconds time) { plan_time_ = time; }
  void confirm_for(Nanoseconds time);

  // The candidate must have been checked.
  bool is_wanted(const ComparedCandidate& candidate) const;

  // Gives the candidate its accuracy, and lets any budget decide its check. `check_time` is how
  // long that check took. Throws the candidate's errors, unless nobody asked for its accuracy.
  void measure(ComparedCandidate& candidate, const Assessed& assessed, const Original& original,
               Nanoseconds check_time);

  // Throws what the user did wrong, if measure() met it. That is no failure of one candidate.
  void throw_any_mistake() const;

 private:
  bool is_asked() const { return request_->outputs.accuracy.is_asked(); }
  Assessor& assessor_for(const Original& original);
  AssessLimits limits_after(Nanoseconds check_time) const;

  CandidateSet* set_;
  const RunRequest* request_;
  std::optional<Nanoseconds> plan_time_;
  bool is_confirming_ = false;
  std::map<const ComparedModel*, Notices> notices_;
  std::map<const ComparedModel*, Assessor> assessors_;
  std::optional<Error> mistake_;
};

// Whether the two have the same samples, and outputs that pair off. Their inputs may differ in
// size.
bool can_be_assessed_against(const Setup& candidate, const Setup& standard);

}  // namespace nnlap
