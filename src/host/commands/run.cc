#include "host/commands/run.h"

#include "core/base/interrupt.h"
#include "host/commands/measurement.h"
#include "host/workload/backend_choice.h"
#include "host/workload/open_model.h"
#include "host/workload/placing/arrange.h"

namespace nnlap {
namespace {

void measure_setting(OpenModel& model, const CandidateRequest& candidate,
                     const ShapeSetting& setting, Result& result) {
  const RunRequest& request = model.request();
  const Interface& interface = model.interface();
  const Dumper input_dumper(request.input_dumps, interface.input_ports());
  const Setup setup = model.set_up(model.make_inputs(setting, result));
  const InputSet& inputs = setup.inputs;
  OutputUses uses{{request.outputs, interface.outputs, inputs, result.notices},
                  {request.outputs.dumps, interface.output_ports()}};

  // Made after the user's tensors are read, so that a mistake in them does not wait for a compiler.
  const Plan plan = arrange(model, setup, candidate, result);
  for (std::size_t i = 0; i < inputs.samples.size(); ++i)
    input_dumper.write(i, i == 0, inputs.samples[i]);
  measure(setup, plan, request, uses, result);
}

}  // namespace

Findings run_study(const RunRequest& request, const std::optional<BackendSpec>& backend) {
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
  Result blank = model.blank_result();
  blank.backend.spec = choose_backend(runner, backend, model.workload(), blank.notices);
  const PlacingRequest& placing = request.placing;
  CandidateRequest candidate{backend, placing.rules};
  if (!placing.executors.empty()) candidate.executor = placing.executors.front();
  if (!placing.plans.empty()) candidate.plan = placing.plans.front();
  blank.label = label_of(candidate, blank.backend.spec);

  std::vector<Result> results;
  for (const ShapeSetting& setting : model.settings()) {
    Result& result = results.emplace_back(blank);
    try {
      measure_setting(model, candidate, setting, result);
    } catch (const Interrupted&) {
      result.status = Status::kInterrupted;
      break;
    } catch (const Error& error) {
      if (error.fault() == Fault::kUsage && results.size() == 1) throw;
      result.fail(error.with_context(
          candidate.is_plan()
              ? result.model.path
              : fmt::format("{} on {}", result.model.path, result.backend.spec.name())));
    }
  }
  return {std::move(results)};
}

}  // namespace nnlap
