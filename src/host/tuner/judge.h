#pragma once

#include "host/accuracy/assessor.h"
#include "host/tuner/tuned_set.h"
#include "host/verify/reference.h"

namespace nnlap {

// Decides which candidates are good enough, on samples that did not calibrate. They are held to the
// standard: the original on the first backend, from the yardstick's on, that the output check does
// not fault.
class Judge {
 public:
  // Assesses the standard, which shows a mistake in the labels or the user's program at once, and
  // how many samples there is time for. `set` and `budget` must outlive this object.
  Judge(TunedSet& set, std::vector<std::size_t> samples, Budget& budget);

  // Without one, only limits_in_words() may be called.
  bool has_standard() const { return standard_ != nullptr; }

  // All that an accuracy depends on, beyond the candidate and the device.
  std::string conditions() const;
  std::string limits_in_words() const;
  void record_in(const Journal& journal) { journal_ = &journal; }

  // Assesses the candidate first, unless it has an accuracy.
  bool accepts(TunedCandidate& candidate);

  // Assesses candidates, the fastest first, until one is accepted. Once this share of the time
  // budget is spent, only exact ones are still assessed. Null if none is accepted.
  TunedCandidate* fastest_accepted(double until);

  // Gives more samples to those that are faster than any that is accepted, and that were refused on
  // few. It is over by this share of the time budget.
  void settle_doubts(double until);

  // For one that may be chosen: its accuracy on as many samples as `time` allows, never from the
  // journal, and then the output check.
  void examine(TunedCandidate& candidate, Nanoseconds time);

 private:
  void assess(TunedCandidate& candidate, const AssessLimits& limits);
  bool assess_further(TunedCandidate& candidate, Nanoseconds time);
  TunedCandidate* find_standard();
  Tensors run_standard(const Tensors& sample);
  void check(TunedCandidate& candidate, OutputRequest limits);
  void check_against_reference(TunedCandidate& candidate, const OutputRequest& limits);
  verify::Evaluator session_of(const TunedCandidate& candidate);

  TunedSet* set_;
  Budget* budget_;
  const Journal* journal_ = nullptr;
  OutputRequest request_;
  bool is_default_budget_ = false;
  SessionPool pool_;
  std::optional<Reference> reference_;
  TunedCandidate* standard_;
  verify::Evaluator standard_session_;  // Open only during an assessment.
  bool standard_is_running_ = false;    // So an error is the standard's.
  bool standard_is_examined_ = false;
  std::optional<Assessor> assessor_;
  std::size_t samples_for_each_ = 0;
  Nanoseconds time_for_each_ = 0;
};

// The loss in units of the budget, so that above 1 misses it. Nothing unless it was assessed.
std::optional<double> loss_of(const TunedCandidate& candidate);

// Whether its measured loss is within the budget, but on too few samples to mean much.
bool lacks_samples(const TunedCandidate& candidate);

// By what is known of it so far.
bool is_refused(const TunedCandidate& candidate);

}  // namespace nnlap
