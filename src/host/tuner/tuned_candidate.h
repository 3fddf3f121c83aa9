#pragma once

#include "host/candidates/measurement.h"
#include "host/result/planning.h"
#include "host/tuner/variant_set.h"

namespace nnlap {

// One variant on one backend, or through one plan. It may be in several races, or in none if an
// earlier command timed it, so its timing and its verdicts are kept apart.
struct TunedCandidate {
  Variant* variant = nullptr;
  BackendSpec backend;  // In a plan, that of the operators which no rule places.
  Measurement untimed;  // Each race starts from a copy. Its error is the candidate's.
  std::optional<Result> timed;
  std::optional<RatioEstimate> pace;  // Its time over the yardstick's.
  OutputVerdicts verdicts;
  bool is_checked = false;            // By the output check, besides any accuracy.
  bool accuracy_is_recalled = false;  // From the journal.
  bool may_win = true;                // False on a backend that serves only as the yardstick.
  bool is_listed = true;              // False if it only showed that a backend lacks a precision.

  // Makes the plan. A failure to do so is the candidate's error.
  TunedCandidate(Variant& of, const CandidateRequest& request, Observer& observer);

  static std::string label_for(const Variant& variant, const CandidateRequest& request);

  const std::string& label() const { return untimed.description.label; }
  bool is_timed() const { return !untimed.error && pace; }
  bool is_split() const { return untimed.description.plan.has_value(); }

  // Whether it computes as the original does, but for the order of rounding.
  bool is_exact() const;

  // Takes the outcome of a race that began with a copy of `untimed`.
  void take_timing(const Measurement& raced);

  Result result() const;
};

// Some candidates as one race takes them, and what that race found.
struct Lineup {
  std::vector<Measurement> measurements;
  std::vector<Comparison> comparisons;

  explicit Lineup(std::span<TunedCandidate* const> candidates);

  std::vector<Measurement*> field();

  // b's time over a's. Nothing if either failed.
  std::optional<RatioEstimate> ratio(std::size_t a, std::size_t b) const;
};

}  // namespace nnlap
