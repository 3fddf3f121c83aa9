#include "host/commands/run.h"

#include "core/base/interrupt.h"
#include "core/plan/litert_interpreter.h"
#include "host/accuracy/assessor.h"
#include "host/accuracy/budget.h"
#include "host/candidates/race.h"
#include "host/verify/output_uses.h"
#include "host/verify/reference.h"
#include "host/workload/backend_choice.h"
#include "host/workload/open_model.h"
#include "host/workload/placing/arrange.h"

namespace nnlap {
namespace {

// The reference stands for the original, and runs only if there is a budget to hold to it.
void measure_accuracy(Measurement& measurement, verify::Implementation& measured,
                      const Reference& reference, const RunRequest& request) {
  const Setup& setup = *measurement.setup;
  const OutputRequest& outputs = request.outputs;
  OutputVerdicts& verdicts = measurement.verdicts;
  std::optional<Assessed> original;
  if (has_budget(outputs) && reference.implementation) {
    original = {&setup, reference.implementation->name(), reference.implementation->evaluator()};
  } else if (has_budget(outputs)) {
    leave_budget_unjudged(verdicts, reference.why_none);
    if (!outputs.accuracy.labels && outputs.accuracy.score_command.empty()) return;
  }
  const std::size_t count = setup.inputs.dataset ? setup.inputs.dataset->size() : 0;
  Assessor assessor(std::move(original), setup, outputs, assessment_order(count), *request.observer,
                    verdicts.notices);
  assessor.expect_one_candidate();
  verdicts.accuracy =
      assessor.assess({.setup = &setup, .run = measured.evaluator()}, {outputs.check_time});
  apply_budget(verdicts, outputs);
}

// `timed` is the worker that was timed, if the scenario left one.
void judge_outputs(Measurement& measurement, std::optional<LiveSession> timed,
                   const RunRequest& request, OutputUses& uses) {
  const Setup& setup = *measurement.setup;
  const Candidate& candidate = *measurement.candidate;
  OutputVerdicts& verdicts = measurement.verdicts;
  request.observer->on_progress("checking the outputs", std::nullopt);
  if (setup.behaviour.stateful) timed.reset();  // The timed runs have changed the model's state.
  const auto open = [&] { return setup.open(candidate.plan, candidate.label); };
  const bool was_timed = timed.has_value();
  LiveSession session = was_timed ? *std::exchange(timed, std::nullopt) : open();
  use_outputs(setup, session, uses, verdicts);

  const Nanoseconds start = now();
  const MemoryLimit limit(request.memory_limit_kb, setup.runner->device());
  SessionPool pool(limit);
  verify::Implementation implementation = implementation_of(
      pool, setup, candidate.plan, measurement.description, measurement.settings()->float_type,
      was_timed ? pool.add_timed(std::move(session)) : pool.add(open, std::move(session)));
  Reference reference;
  if (was_timed && limit.is_given() && !pool.has_room_beside(candidate.memory_kb)) {
    reference.why_none = "--memory-limit leaves no room for a reference beside the timed worker";
  } else if (request.outputs.check) {
    reference = find_reference(
        pool, setup,
        kernels_that_ran(measurement.description.sole_backend(), *measurement.settings()));
  }
  check_against(reference, implementation, request.outputs, verdicts);
  if (request.outputs.accuracy.is_asked())
    measure_accuracy(measurement, implementation, reference, request);
  if (verdicts.check.status == Agreement::kPass && reference.implementation &&
      shares_kernels(reference, measurement.description, *measurement.settings()) &&
      find_voucher(pool, reference, request.outputs).empty()) {
    verdicts.check.status = Agreement::kUnchecked;
    verdicts.check.reason = why_unvouched(reference, measurement.description, false);
  }
  if (request.outputs.check) verdicts.check_time = now() - start;
}

// `setup` receives the setting's inputs, and must outlive the measurement.
void measure_setting(OpenModel& model, const CandidateRequest& wanted, const ShapeSetting& setting,
                     std::optional<Setup>& setup, Measurement& measurement) {
  const RunRequest& request = model.request();
  const Interface& interface = model.interface();
  Description& description = measurement.description;
  const Dumper input_dumper(request.input_dumps, interface.input_ports());
  const InputSet& inputs =
      setup.emplace(model.set_up(model.make_inputs(setting, description))).inputs;
  OutputUses uses{{request.outputs, interface.outputs, inputs, description.notices},
                  {request.outputs.dumps, interface.output_ports()}};
  require_fit_labels(*setup, request.outputs.accuracy);

  // Made after the user's tensors are read, so that a mistake in them does not wait for a compiler.
  Plan plan = arrange(model, *setup, wanted, description);
  for (std::size_t i = 0; i < inputs.samples.size(); ++i)
    input_dumper.write(i, i == 0, inputs.samples[i]);
  measurement.setup = &*setup;
  measurement.adopt_plan(std::move(plan), *request.observer);
  measurement.verdicts.check.reason = "the run was interrupted";
  std::optional<LiveSession> timed;
  time_alone(measurement, request, [&](LiveSession session) { timed = std::move(session); });
  measurement.attempt([&] { judge_outputs(measurement, std::move(timed), request, uses); });
}

Findings measure_settings(Runner& runner, OpenModel& model,
                          const std::optional<BackendSpec>& backend) {
  Description blank = model.description();
  const PlacingRequest& placing = model.request().placing;
  // A plan names its own backends, so the default is not used.
  const bool is_ours = placing.plans.empty();
  Notices unheard;
  blank.backend =
      choose_backend(runner, backend, model.workload(), is_ours ? blank.notices : unheard);
  if (is_ours) blank.in_place_of = displaced_backend(backend, blank.backend, model.workload());
  CandidateRequest wanted{backend, placing.rules};
  if (!placing.executors.empty()) wanted.executor = placing.executors.front();
  if (!placing.plans.empty()) wanted.plan = placing.plans.front();
  blank.label = label_of(wanted, blank.backend);
  const std::string context = wanted.is_plan()
                                  ? blank.model.path
                                  : fmt::format("{} on {}", blank.model.path, blank.backend.name());

  Findings findings;
  std::vector<Error> mistakes;
  for (const ShapeSetting& setting : model.settings()) {
    std::optional<Setup> setup;
    Measurement measurement{blank};
    bool interrupted = false;
    try {
      measurement.attempt([&] { measure_setting(model, wanted, setting, setup, measurement); });
    } catch (const Interrupted&) {
      interrupted = true;
    }
    if (auto& error = measurement.error) {
      if (error->fault() == Fault::kUsage) mistakes.push_back(*error);
      if (mistakes.size() == model.settings().size()) throw Error(mistakes.front());
      error = error->with_context(context);
    }
    findings.results.push_back(make_result(std::move(measurement), interrupted));
    if (interrupted) break;
  }
  return findings;
}

std::ptrdiff_t failures_in(const Findings& findings) {
  return std::ranges::count(findings.results, Status::kFailed, &Result::status);
}

// Every setting is measured again, so that a sweep is of one backend. Where the Interpreter fares
// no better, the first failure is the one to report, unless that is a known limit of CompiledModel.
Findings retry_on_interpreter(Runner& runner, OpenModel& model,
                              const std::optional<BackendSpec>& backend, Findings first) {
  const auto refused = std::ranges::find_if(first.results, [](const Result& result) {
    return result.error && is_compiled_model_failure(*result.error);
  });
  if (refused == first.results.end() || first.results.back().status == Status::kInterrupted ||
      (backend && !backend->variant.empty()))
    return first;
  Notices unheard;
  if (!has_interpreter_twin(choose_backend(runner, backend, model.workload(), unheard)))
    return first;
  const Error cause = refused->error.value();
  model.set_compiled_model_refusal(refusal_in(cause));
  if (!compiled_model_limit_in(cause).empty()) return measure_settings(runner, model, backend);
  try {
    Findings second = measure_settings(runner, model, backend);
    return failures_in(second) < failures_in(first) ? std::move(second) : std::move(first);
  } catch (const Error&) {
    return first;
  }
}

}  // namespace

Findings run_model(const RunRequest& request, const std::optional<BackendSpec>& backend) {
  Runner runner(request.runner, *request.observer);
  if (backend) validate_backend(runner, *backend);
  OpenModel model(runner, request, backend);
  const RunRequest& opened = model.request();
  refuse_idle_options(opened.outputs, !opened.outputs.expected.empty(),
                      !opened.inputs.values.empty());
  if (model.settings().size() > 1 &&
      !(request.outputs.dumps.empty() && request.input_dumps.empty())) {
    throw usage_error(
        "tensors can be saved for one shape only, since each would overwrite the last");
  }
  Findings findings = measure_settings(runner, model, backend);
  if (!request.placing.plans.empty()) return findings;
  return retry_on_interpreter(runner, model, backend, std::move(findings));
}

}  // namespace nnlap
