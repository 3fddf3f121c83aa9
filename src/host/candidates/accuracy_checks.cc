#include "host/candidates/accuracy_checks.h"

#include "host/accuracy/budget.h"
#include "host/inputs/counterparts.h"
#include "host/verify/check.h"

namespace nnlap {
namespace {

// Accuracy that nobody asked for has what the check left of its time, but at least this part.
constexpr Nanoseconds kLeastPartOfCheckTime = 10;

// A plan does not know how many candidates are to come, so each has this part of the time left.
constexpr Nanoseconds kPartsOfScreeningTime = 3;

bool may_cost_accuracy(CandidateSet& set) {
  const std::string& first = set.candidates().front().description.model.hash;
  return std::ranges::any_of(set.candidates(), [&](const ComparedCandidate& each) {
    return each.description.model.hash != first ||
           std::ranges::any_of(each.description.placement().segments, is_lower_precision,
                               &PlacedSegment::backend);
  });
}

}  // namespace

bool can_be_assessed_against(const Setup& candidate, const Setup& standard) {
  const auto& ours = candidate.inputs.dataset;
  const auto& theirs = standard.inputs.dataset;
  return ours && theirs && ours->size() == theirs->size() &&
         find_counterparts(standard.interface->outputs, candidate.interface->outputs);
}

AccuracyChecks::AccuracyChecks(CandidateSet& set) : set_(&set), request_(&set.request().common) {
  const std::optional<Setup>& setup = set.models().front().setup;
  if (set.purpose() == CandidateSet::Purpose::kPlan && setup)
    require_fit_labels(*setup, request_->outputs.accuracy);
}

void AccuracyChecks::confirm_for(Nanoseconds time) {
  plan_time_ = time;
  is_confirming_ = true;
}

bool AccuracyChecks::is_wanted(const ComparedCandidate& candidate) const {
  const InputSet& inputs = candidate.setup->inputs;
  const bool is_budgeted = is_asked() && has_budget(request_->outputs);
  if (!inputs.dataset || (candidate.verdicts.accuracy && !is_budgeted)) return false;
  if (set_->purpose() == CandidateSet::Purpose::kPlan && !is_confirming_) {
    return is_budgeted &&
           (lowers_precision(candidate) || candidate.verdicts.check.status == Agreement::kDiffers);
  }
  if (is_asked()) return true;
  return set_->purpose() == CandidateSet::Purpose::kCompare && request_->outputs.check &&
         inputs.dataset->size() > 1 && inputs.feeds.empty() &&
         (may_cost_accuracy(*set_) || lowers_precision(candidate));
}

Assessor& AccuracyChecks::assessor_for(const Original& original) {
  if (const auto known = assessors_.find(original.model); known != assessors_.end())
    return known->second;
  const Setup& standard = *original.model->setup;
  std::optional<Assessed> assessed;
  if (verify::Implementation* const reference = original.implementation)
    assessed = {&standard, reference->name(), reference->evaluator()};
  return assessors_
      .try_emplace(original.model, std::move(assessed), standard,
                   is_asked() ? request_->outputs : OutputRequest{},
                   assessment_order(standard.inputs.dataset->size()), *request_->observer,
                   notices_[original.model])
      .first->second;
}

AssessLimits AccuracyChecks::limits_after(Nanoseconds check_time) const {
  const std::optional<Nanoseconds>& given = request_->outputs.check_time;
  if (plan_time_) {
    return {.time = given.value_or(*plan_time_ / (is_confirming_ ? 1 : kPartsOfScreeningTime)),
            .stops_once_missed = true};
  }
  if (is_asked()) return {.time = given};
  const Nanoseconds all = given.value_or(verify::kDefaultCheckTime);
  return {.time = std::max(all - check_time, all / kLeastPartOfCheckTime)};
}

void AccuracyChecks::measure(ComparedCandidate& candidate, const Assessed& assessed,
                             const Original& original, Nanoseconds check_time) {
  OutputVerdicts& verdicts = candidate.verdicts;
  const Nanoseconds start = now();
  try {
    verdicts.accuracy = assessor_for(original).assess(assessed, limits_after(check_time));
  } catch (const Error& error) {
    if (is_asked() && error.fault() == Fault::kUsage) mistake_ = error;
    if (is_asked()) throw;
    verdicts.notices.note("its accuracy was not measured: " + error.message());
    return;
  }
  if (plan_time_) plan_time_ = std::max<Nanoseconds>(0, *plan_time_ - (now() - start));
  verdicts.notices.add(notices_[original.model]);
  apply_budget(verdicts, request_->outputs);
}

void AccuracyChecks::throw_any_mistake() const {
  if (mistake_) throw Error(*mistake_);
}

}  // namespace nnlap
