#include "host/tuner/judge.h"

#include "host/accuracy/budget.h"
#include "host/workload/backend_choice.h"

namespace nnlap {
namespace {

constexpr double kDefaultDrop = 0.01;
constexpr double kDefaultCosine = 0.99;

// One point of top-1 takes thousands of samples to settle, which few people have at hand. So the
// measured loss decides, but only where its interval ends within this much of the limit.
constexpr double kMostDoubt = 0.05;

// The standard's pass over the samples sets how many each candidate takes.
constexpr double kShareForTheStandard = 0.06;
constexpr Nanoseconds kLeastTimeForTheStandard = 2 * kSecond;
constexpr Nanoseconds kCheckTime = 2 * kSecond;

// A cosine says nothing of classes, or of boxes that were picked.
OutputRequest with_default_budget(OutputRequest request, const Setup& original) {
  if (has_budget(request)) return request;
  AccuracyRequest& accuracy = request.accuracy;
  const bool selects =
      !std::ranges::all_of(original.behaviour.selecting_source, &std::string::empty);
  if (accuracy.labels || !accuracy.score_command.empty() || selects) {
    accuracy.max_drop = kDefaultDrop;
  } else {
    accuracy.min_cosine = kDefaultCosine;
  }
  return request;
}

const BudgetVerdict* verdict_of(const TunedCandidate& candidate) {
  const std::optional<Accuracy>& accuracy = candidate.verdicts.accuracy;
  return accuracy && accuracy->budget ? &*accuracy->budget : nullptr;
}

// Whether more samples could change the verdict.
bool is_in_doubt(const TunedCandidate& candidate) {
  const BudgetVerdict* const verdict = verdict_of(candidate);
  return verdict != nullptr && (verdict->samples_needed || !verdict->loss.interval);
}

}  // namespace

std::optional<double> loss_of(const TunedCandidate& candidate) {
  constexpr double kLeastAllowed = 1e-6;
  const BudgetVerdict* const verdict = verdict_of(candidate);
  if (verdict == nullptr) return std::nullopt;
  return verdict->loss.value / std::max(verdict->allowed, kLeastAllowed);
}

bool lacks_samples(const TunedCandidate& candidate) {
  const BudgetVerdict* const verdict = verdict_of(candidate);
  if (verdict == nullptr || verdict->status != BudgetStatus::kUnsettled || candidate.is_exact())
    return false;
  // Where no number of such samples would settle it, they show nothing, as wrong labels do.
  return !verdict->samples_needed || !verdict->loss.interval ||
         verdict->loss.interval->high > verdict->allowed + kMostDoubt;
}

bool is_refused(const TunedCandidate& candidate) {
  const BudgetVerdict* const verdict = verdict_of(candidate);
  const bool misses = candidate.verdicts.accuracy &&
                      (verdict == nullptr || verdict->status == BudgetStatus::kMissed);
  return misses || lacks_samples(candidate) ||
         candidate.verdicts.check.status == Agreement::kDiffers;
}

Judge::Judge(TunedSet& set, std::vector<std::size_t> samples, Budget& budget)
    : set_(&set),
      budget_(&budget),
      request_(with_default_budget(set.request().outputs, *set.yardstick().untimed.setup)),
      is_default_budget_(!has_budget(set.request().outputs)),
      pool_(MemoryLimit(set.request().memory_limit_kb, set.yardstick().untimed.description.device)),
      standard_(find_standard()) {
  if (standard_ == nullptr) return;
  const Setup& setup = *standard_->untimed.setup;
  assessor_.emplace(
      Assessed{&setup, standard_->label(), std::bind_front(&Judge::run_standard, this)}, setup,
      request_, std::move(samples), budget, set.shared_notices());
  run_standard(setup.inputs.samples.front());  // So that its start-up takes none of its time.
  const Nanoseconds start = now();
  assess(*standard_, {.time = request_.check_time.value_or(
                          std::max(budget.part(kShareForTheStandard), kLeastTimeForTheStandard))});
  if (const auto& error = standard_->untimed.error) throw error->with_context(standard_->label());
  samples_for_each_ = standard_->verdicts.accuracy->n;
  time_for_each_ = now() - start;
}

// Variants that agreed with wrong outputs would be wrong too.
TunedCandidate* Judge::find_standard() {
  std::vector<TunedCandidate*> originals = set_->fastest_first();
  std::ranges::stable_partition(originals, [&](auto* any) { return any == &set_->yardstick(); });
  for (TunedCandidate* candidate : originals) {
    if (!candidate->is_exact()) continue;
    check(*candidate, {});
    if (candidate->is_timed() && candidate->verdicts.check.status != Agreement::kDiffers)
      return candidate;
  }
  return nullptr;
}

std::string Judge::conditions() const {
  return fmt::format("{} {} {}", standard_->label() + standard_->verdicts.accuracy->samples_hash,
                     budget_text(request_), request_.accuracy.score_command);
}

std::string Judge::limits_in_words() const {
  return budget_text(request_) + (is_default_budget_ ? ", which is the default" : "");
}

// A model that keeps state starts each sample afresh, as it does in `run`.
verify::Evaluator Judge::session_of(const TunedCandidate& candidate) {
  const auto open = [&untimed = candidate.untimed] {
    return untimed.setup->open(untimed.candidate->plan, "accuracy: " + untimed.candidate->label);
  };
  if (!candidate.untimed.setup->behaviour.stateful) return pool_.add(open);
  return [this, open](const Tensors& sample) { return pool_.add(open)(sample); };
}

// A bad sample, or a failure of the standard or of the user's program, ends the command. Otherwise
// every variant would be blamed in turn, and the original would win.
void Judge::assess(TunedCandidate& candidate, const AssessLimits& limits) {
  bool has_failed = false;
  const auto run = [&, session = session_of(candidate)](const Tensors& sample) {
    has_failed = true;
    Tensors outputs = session(sample);
    has_failed = false;
    return outputs;
  };
  try {
    candidate.verdicts.accuracy =
        assessor_->assess({candidate.untimed.setup, candidate.label(), run}, limits);
    candidate.accuracy_is_recalled = false;
  } catch (const Error& error) {
    if (!has_failed && (error.fault() == Fault::kUsage || standard_is_running_)) throw;
    candidate.untimed.fail(error);
  }
  standard_session_ = nullptr;
  if (journal_ != nullptr) journal_->record(candidate);
}

Tensors Judge::run_standard(const Tensors& sample) {
  if (!standard_session_) standard_session_ = session_of(*standard_);
  standard_is_running_ = true;
  Tensors outputs = standard_session_(sample);
  standard_is_running_ = false;
  return outputs;
}

bool Judge::accepts(TunedCandidate& candidate) {
  if (!candidate.is_timed()) return false;
  const std::optional<Accuracy>& known = candidate.verdicts.accuracy;
  // An earlier command may have had time for only a few samples.
  if (!known || (candidate.accuracy_is_recalled && is_in_doubt(candidate) &&
                 std::cmp_less(2 * known->n, samples_for_each_)))
    assess(candidate, {.samples = samples_for_each_, .stops_once_missed = true});
  return candidate.is_timed() && !is_refused(candidate);
}

TunedCandidate* Judge::fastest_accepted(double until) {
  for (TunedCandidate* candidate : set_->fastest_first()) {
    const bool has_time =
        candidate->verdicts.accuracy || candidate->is_exact() || !budget_->has_spent(until);
    if (candidate->may_win && has_time && accepts(*candidate)) return candidate;
  }
  return nullptr;
}

bool Judge::assess_further(TunedCandidate& candidate, Nanoseconds time) {
  const Accuracy& known = *candidate.verdicts.accuracy;
  if (known.n == known.available || time < 2 * time_for_each_) return false;
  assess(candidate, {.time = time, .stops_once_missed = true});
  return true;
}

void Judge::settle_doubts(double until) {
  for (TunedCandidate* candidate : set_->fastest_first()) {
    if (!candidate->may_win || !candidate->verdicts.accuracy) continue;
    if (is_refused(*candidate) && is_in_doubt(*candidate))
      assess_further(*candidate, budget_->left_until(until) / 2);
    if (accepts(*candidate)) return;
  }
}

void Judge::examine(TunedCandidate& candidate, Nanoseconds time) {
  if (&candidate == standard_ && request_.accuracy.labels &&
      !std::exchange(standard_is_examined_, true))
    assess_further(candidate, time);
  if (candidate.is_checked) return;
  if (!assess_further(candidate, time) && candidate.accuracy_is_recalled)
    assess(candidate, {.samples = samples_for_each_});
  check(candidate, {.tolerance = request_.tolerance});
  // Only a budget that the user chose may excuse what the check would not.
  OutputVerdicts& verdicts = candidate.verdicts;
  if (!is_default_budget_ || verdicts.check.status != Agreement::kDiffers)
    apply_budget(verdicts, request_);
}

void Judge::check(TunedCandidate& candidate, OutputRequest limits) {
  budget_->report("checking the outputs");
  limits.check_time = kCheckTime;
  candidate.untimed.attempt([&] { check_against_reference(candidate, limits); });
  candidate.is_checked = true;
}

void Judge::check_against_reference(TunedCandidate& candidate, const OutputRequest& limits) {
  const Measurement& measured = candidate.untimed;
  const Setup& original = *set_->yardstick().untimed.setup;
  const std::string prefix = "original on ";
  const EffectiveSettings& settings = *candidate.timed->backend.settings;
  if (!reference_) reference_ = find_reference(pool_, original, {}, prefix);
  // The reference's own kernels would agree with it whatever their faults.
  const BackendSpec kernels = kernels_that_ran(measured.description.sole_backend(), settings);
  std::optional<Reference> other;
  if (measured.setup == &original && same_kernels(reference_->kernels, kernels, *original.workload))
    other = find_reference(pool_, original, kernels, prefix);

  OutputVerdicts& verdicts = candidate.verdicts;
  verify::Implementation implementation =
      implementation_of(pool_, *measured.setup, measured.candidate->plan, measured.description,
                        settings.float_type, session_of(candidate));
  const Ports ports = measured.setup->interface->output_ports();
  const auto first = implementation.run(std::span(measured.setup->inputs.samples).first(1));
  for (const HeldTensor& output : first.front())
    verdicts.outputs.push_back(
        {ports.specs[verdicts.outputs.size()].name, output->type, output->shape});
  check_against(other ? *other : *reference_, implementation, limits, verdicts);
}

}  // namespace nnlap
