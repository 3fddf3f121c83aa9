#include "host/candidates/output_checks.h"

#include "host/accuracy/budget.h"
#include "host/measure/turn_taker.h"
#include "host/verify/examiner.h"
#include "host/verify/output_uses.h"
#include "host/workload/subject.h"

namespace nnlap {
namespace {

bool is_reference_itself(const Measurement& candidate, const Reference& reference) {
  BackendSpec spec = candidate.description.sole_backend();
  spec.cpus = reference.backend.cpus;
  if (!reference.backend.threads && spec.thread_count() == 1) spec.threads.reset();
  return reference.setup == candidate.setup && spec == reference.backend;
}

}  // namespace

OutputChecks::OutputChecks(CandidateSet& set)
    : set_(&set),
      limit_(set.request().common.memory_limit_kb, set.runner().device()),
      pool_(limit_),
      accuracy_(set) {}

void OutputChecks::qualify_all() {
  std::int64_t done = 0;
  for (ComparedCandidate& candidate : set_->candidates()) {
    set_->request().common.observer->on_progress("checking the outputs",
                                                 share_of(done++, std::ssize(set_->candidates())));
    qualify(candidate);
  }
}

void OutputChecks::qualify(ComparedCandidate& candidate) {
  set_->attempt(candidate, [&] {
    candidate.arrange();
    const Setup& setup = *candidate.setup;
    Candidate& measured = *candidate.candidate;
    RunnerTestbed testbed(set_->runner());
    std::optional session(start_session(testbed, measured, limit_, candidate.series));
    measured.memory_kb = candidate.series.sessions.back().peak_kb();
    const auto open = [&] { return setup.open(measured.plan, measured.label); };
    if (setup.behaviour.stateful) {
      session.reset();  // The first run has changed the model's state.
      session = open();
    }

    Notices heard_already;
    const Setup& expected_of = *candidate.model->expected_of;
    OutputUses uses{
        {candidate.model->outputs, expected_of.interface->outputs, setup.inputs, heard_already},
        {{}, setup.interface->output_ports()},
        &expected_of};
    use_outputs(setup, *session, uses, candidate.verdicts);
    verify::Implementation implementation =
        implementation_of(candidate, pool_.add(open, std::exchange(session, std::nullopt)));
    check(candidate, std::move(implementation));
  });
  close_references();
  accuracy_.throw_any_mistake();
}

void OutputChecks::confirm_accuracy(ComparedCandidate& candidate, Nanoseconds time) {
  const std::optional<Accuracy>& known = candidate.verdicts.accuracy;
  accuracy_.confirm_for(time);
  if ((known && known->n == known->available) || !accuracy_.is_wanted(candidate)) return;
  candidate.attempt([&] { check(candidate, implementation_of(candidate, {})); });
  close_references();
  accuracy_.throw_any_mistake();
}

// The memory is the next candidate's, and then the race's.
void OutputChecks::close_references() {
  for (auto& [model, standard] : standards_) {
    if (standard.reference && standard.reference->implementation)
      standard.reference->implementation->close();
  }
}

Standing OutputChecks::recheck(std::size_t index, LiveSession session) {
  ComparedCandidate& candidate = set_->candidates()[index];
  if (candidate.model->model.request().outputs.check && !candidate.setup->behaviour.stateful &&
      candidate.verdicts.check.status != Agreement::kDiffers) {
    const verify::Evaluator timed = pool_.add_timed(std::move(session));
    verify::Implementation later = implementation_of(candidate, timed);
    if (!verify::repeats_outputs(later, candidate.verdicts))
      check(candidate, implementation_of(candidate, timed));
  }
  return candidate.verdicts.standing();
}

verify::Implementation OutputChecks::implementation_of(const ComparedCandidate& candidate,
                                                       verify::Evaluator session) {
  return nnlap::implementation_of(pool_, *candidate.setup, candidate.candidate->plan,
                                  candidate.description, candidate.settings()->float_type,
                                  std::move(session));
}

void OutputChecks::give_reference(const ComparedModel& model,
                                  const ComparedCandidate* last_resort) {
  const std::string prefix =
      set_->request().models.size() > 1 ? model.blank.model.path + " on " : "";
  std::optional<Reference>& reference = standards_[&model].reference;
  if (!reference) reference = find_reference(pool_, *model.setup, {}, prefix);
  if (reference->implementation || last_resort == nullptr) return;
  if (const BackendSpec& own = last_resort->description.sole_backend(); own.engine != kPlanEngine)
    reference = reference_on(pool_, *model.setup, own, prefix);
}

// Of models on the same inputs, the first that is not quantised sets the standard. One with a graph
// goes before one without, which has no reference with other kernels.
ComparedModel& OutputChecks::shared_standard() {
  const auto fitness = [](const ComparedModel& model) {
    const bool shares = model.shares_inputs && model.setup;
    return std::tuple(shares, shares && model.setup->behaviour.integer_types.empty(),
                      shares && !is_opaque(model.model.workload()));
  };
  return *std::ranges::max_element(set_->models(), {}, fitness);
}

// A failure of the standard's own backend is that candidate's, and not that of the one being
// checked.
void OutputChecks::give_shared_reference(const ComparedModel& standard) {
  give_reference(standard, nullptr);
  for (ComparedCandidate& each : set_->candidates()) {
    if (each.model == &standard && !each.error)
      each.attempt([&] { give_reference(standard, &each); });
  }
}

ComparedModel& OutputChecks::find_standard_for(ComparedCandidate& candidate) {
  ComparedModel& standard = shared_standard();
  if (candidate.model->shares_inputs && candidate.model != &standard) {
    give_shared_reference(standard);
    if (const auto& shared = standards_[&standard].reference->implementation;
        shared && verify::can_stand_for(*shared, *candidate.setup->interface))
      return standard;
    candidate.verdicts.notices.note(
        fmt::format("its outputs do not pair off with those of {}, so the two were not compared; "
                    "it has its own reference",
                    standard.blank.model.path));
  }
  give_reference(*candidate.model, &candidate);
  return *candidate.model;
}

// The original is the shared standard, even for a model that takes its samples at another size.
// Returns false if there is a budget, and the candidate could not be held to it.
bool OutputChecks::assess(ComparedCandidate& candidate, verify::Implementation& implementation,
                          Nanoseconds check_time) {
  if (!accuracy_.is_wanted(candidate)) return true;
  const OutputRequest& request = set_->request().common.outputs;
  const ComparedModel& standard = shared_standard();
  const bool pairs_off =
      standard.setup && can_be_assessed_against(*candidate.setup, *standard.setup);
  Original original{pairs_off ? &standard : candidate.model};
  if (pairs_off && request.check) {
    if (candidate.model != &standard) give_shared_reference(standard);
    original.implementation = standards_[&standard].reference->implementation.get();
  }
  const bool is_itself = candidate.verdicts.check.is_reference && candidate.model == &standard;
  if (original.implementation != nullptr || request.accuracy.labels ||
      !request.accuracy.score_command.empty()) {
    // A label may be the reference's name too, which would make the candidate the original.
    const std::string name = is_itself ? original.implementation->name() : "";
    accuracy_.measure(candidate, {candidate.setup, name, implementation.evaluator()}, original,
                      check_time);
  }
  if (original.implementation != nullptr) {
    original.implementation->close();
  } else if (request.accuracy.is_asked() && has_budget(request)) {
    leave_budget_unjudged(
        candidate.verdicts,
        fmt::format(
            fmt::runtime(pairs_off ? "no backend could run {}"
                                   : "its samples or outputs do not pair off with those of {}"),
            standard.blank.model.path));
    return false;
  }
  return true;
}

// A candidate with the reference's own kernels passes only once other kernels, or another model,
// have passed against that reference.
void OutputChecks::check(ComparedCandidate& candidate, verify::Implementation implementation) {
  OutputRequest request = candidate.model->model.request().outputs;
  const Description& description = candidate.description;
  Check& check = candidate.verdicts.check;
  // A planner's tolerance is the price that the user will pay for lower precision.
  if (set_->purpose() == CandidateSet::Purpose::kPlan && !lowers_precision(candidate))
    request.tolerance.reset();
  if (!request.check_time) request.check_time = check_time_;
  awaiting_voucher_.erase(&candidate);
  const Reference none;
  if (!request.check) {
    check_against(none, implementation, request, candidate.verdicts);
    assess(candidate, implementation, 0);
    return;
  }
  const Nanoseconds start = now();
  const ComparedModel& model = find_standard_for(candidate);
  auto& [reference, voucher] = standards_[&model];
  const bool is_reference = is_reference_itself(candidate, *reference);
  check_against(is_reference ? none : *reference, implementation, request, candidate.verdicts);
  check.is_reference = is_reference;
  const bool is_judged = assess(candidate, implementation, now() - start);
  implementation.close();
  if (!reference->implementation || !is_judged || check.status == Agreement::kDiffers ||
      (!is_reference && check.status != Agreement::kPass))
    return;

  if (model.blank.model.hash != description.model.hash ||
      !shares_kernels(*reference, description, *candidate.settings())) {
    voucher = description.label;
  } else {
    awaiting_voucher_.insert(&candidate);
    check.status = Agreement::kUnchecked;
    check.reason = why_unvouched(*reference, description, is_reference);
    if (!voucher) voucher = find_voucher(pool_, *reference, request);
  }
  reference->implementation->close();
  release_vouched(model);
}

void OutputChecks::release_vouched(const ComparedModel& model) {
  const std::string voucher = standards_[&model].voucher.value_or("");
  if (voucher.empty()) return;
  for (ComparedCandidate& candidate : set_->candidates()) {
    if (candidate.description.model.hash != model.blank.model.hash ||
        awaiting_voucher_.erase(&candidate) == 0)
      continue;
    Check& check = candidate.verdicts.check;
    check.status = Agreement::kPass;
    check.reason.clear();
    if (check.is_reference) check.against = voucher;
  }
}

}  // namespace nnlap
