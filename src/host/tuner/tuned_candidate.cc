#include "host/tuner/tuned_candidate.h"

#include "host/candidates/candidate_set.h"
#include "host/result/findings.h"
#include "host/workload/placing/arrange.h"

namespace nnlap {

TunedCandidate::TunedCandidate(Variant& of, const CandidateRequest& request, Observer& observer)
    : variant(&of), backend(*request.backend), untimed{of.blank} {
  Description& description = untimed.description;
  description.backend = backend;
  description.label = label_for(of, request);
  verdicts.check.reason = "it was not among the fastest";
  untimed.attempt([&] {
    untimed.setup = &*of.setup;
    untimed.adopt_plan(arrange(*of.model, *of.setup, request, description), observer);
  });
}

std::string TunedCandidate::label_for(const Variant& variant, const CandidateRequest& request) {
  std::string label = fmt::format("{} on {}", variant.record.name, request.backend->text());
  for (const PlaceRule& rule : request.rules)
    label += fmt::format(", f32 at {}", rule.selector.text);
  return label;
}

bool TunedCandidate::is_exact() const {
  // An accelerator may compute more coarsely unasked, which only its settings tell.
  return variant->is_lossless() && !is_lower_precision(backend) && timed &&
         timed->backend.precision == variant->setup->behaviour.precision();
}

void TunedCandidate::take_timing(const Measurement& raced) {
  untimed.error = raced.error;
  untimed.candidate->memory_kb = raced.candidate->memory_kb;
  timed = make_result(raced, false);
}

Result TunedCandidate::result() const {
  if (untimed.error || !timed) return make_result(untimed, true);
  Result result = *timed;
  result.outputs = verdicts.outputs;
  result.check = verdicts.check;
  result.accuracy = verdicts.accuracy;
  result.fingerprints = verdicts.fingerprints;
  result.notices.add(verdicts.notices);
  return result;
}

Lineup::Lineup(std::span<TunedCandidate* const> candidates) {
  for (const TunedCandidate* candidate : candidates) measurements.push_back(candidate->untimed);
}

std::vector<Measurement*> Lineup::field() {
  std::vector<Measurement*> all;
  for (Measurement& measurement : measurements) all.push_back(&measurement);
  return all;
}

std::optional<RatioEstimate> Lineup::ratio(std::size_t a, std::size_t b) const {
  if (measurements[a].error || measurements[b].error) return std::nullopt;
  return a == b ? RatioEstimate{} : Findings{.comparisons = comparisons}.ratio(a, b);
}

}  // namespace nnlap
