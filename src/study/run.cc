#include "study/run.h"

#include "base/interrupt.h"
#include "study/backend_choice.h"
#include "study/measurement.h"
#include "study/open_model.h"

namespace nnlap {
namespace {

void measure_setting(OpenModel& model, const ShapeSetting& setting, Result& result) {
  const RunRequest& request = model.request();
  const Interface& interface = model.interface();
  const Dumper input_dumper(request.input_dumps, interface.input_ports());
  InputSet inputs = model.make_inputs(setting, result);
  OutputUses uses{{request.outputs, interface.outputs, inputs, result.notices},
                  {request.outputs.dumps, interface.output_ports()}};

  // Made after the user's tensors are read, so that a mistake in them does not wait for a compiler.
  const Plan& plan = model.plan_for(result);
  for (std::size_t i = 0; i < inputs.samples.size(); ++i)
    input_dumper.write(i, i == 0, inputs.samples[i]);
  measure(model.set_up(std::move(inputs)), plan, request, uses, result);
}

}  // namespace

Findings run_study(const RunRequest& request, const std::optional<BackendSpec>& backend) {
  Runner runner(request.runner);
  if (backend) validate_backend(runner, *backend);
  OpenModel model(runner, request, backend);
  if (model.settings().size() > 1 &&
      !(request.outputs.dumps.empty() && request.input_dumps.empty())) {
    throw usage_error(
        "tensors can be saved for one shape only, since each would overwrite the last");
  }
  Result blank = model.blank_result();
  blank.backend.spec = choose_backend(runner, backend, model.workload(), blank.notices);
  blank.label = blank.backend.spec.text();

  std::vector<Result> results;
  for (const ShapeSetting& setting : model.settings()) {
    Result& result = results.emplace_back(blank);
    try {
      measure_setting(model, setting, result);
    } catch (const Interrupted&) {
      result.status = Status::kInterrupted;
      break;
    } catch (const Error& error) {
      if (error.fault() == Fault::kUsage && results.size() == 1) throw;
      result.fail(error.with_context(
          fmt::format("{} on {}", result.model.path, result.backend.spec.name())));
    }
  }
  return {std::move(results)};
}

}  // namespace nnlap
