#pragma once

#include "host/planner/budget.h"
#include "host/tuner/journal.h"

namespace nnlap {

// The candidates of one tuning. Each is screened once, in rounds with the yardstick, which is the
// original on its home engine.
class TunedSet {
 public:
  // All must outlive this object.
  TunedSet(const ComparisonRequest& request, Runner& runner, Variant& original, Budget& budget)
      : request_(&request), runner_(&runner), original_(&original), budget_(&budget) {}

  // Screens the original on every backend and in every precision, and learns from that which are
  // worth trying with a variant. False if none could run it.
  bool screen_original();

  // From here on, screenings are taken from the journal where it has them, and added to it.
  void resume_from(const Journal& journal);

  // On each backend that is worth it, with the threads and CPUs that suited the original best.
  void screen_variant(Variant& variant);

  // With the backend's other numbers of threads and CPUs.
  void screen_other_threads(const TunedCandidate& candidate);

  // A request that has a candidate already gives that one.
  std::vector<TunedCandidate*> screen(Variant& variant, std::span<const CandidateRequest> requests);

  bool has_yardstick() const { return yardstick_ != nullptr; }
  TunedCandidate& yardstick() const { return *yardstick_; }

  // The original on its home engine, with as many threads as `candidate` has, on the same CPUs.
  TunedCandidate& original_beside(const TunedCandidate& candidate);

  std::deque<TunedCandidate>& all() { return candidates_; }
  std::vector<TunedCandidate*> fastest_first();  // Of those that were timed.
  std::int64_t resumed_count() const { return resumed_; }

  // What every result is to say.
  Notices& shared_notices() { return notices_; }

  const RunRequest& request() const { return request_->common; }

 private:
  std::vector<BackendSpec> list_backends();
  void screen_together(std::vector<TunedCandidate*> group, const Variant& variant);
  void choose_backends_for_variants();

  const ComparisonRequest* request_;
  Runner* runner_;
  Variant* original_;
  Budget* budget_;
  const Journal* journal_ = nullptr;
  std::deque<TunedCandidate> candidates_;
  TunedCandidate* yardstick_ = nullptr;
  std::vector<BackendSpec> backends_;  // That may win.
  std::vector<BackendSpec> for_variants_;
  std::int64_t resumed_ = 0;
  Notices notices_;
};

}  // namespace nnlap
