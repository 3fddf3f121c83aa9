#include <filesystem>

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "host/commands/listings.h"
#include "host/doctor/known_model.h"
#include "host/workload/backend_choice.h"
#include "host/workload/failure.h"
#include "host/workload/open_model.h"

namespace nnlap {
namespace {

// An accelerator's library may load, and yet find no adapter that suits it once it has a model. An
// engine that must compile one is not tried, since that is slow.
void require_start(Runner& runner, const EngineFacts& engine, const BackendSpec& spec,
                   const std::optional<Adapter>& adapter) {
  const bool as_onnx = engine.opens("onnx");
  if (!as_onnx && !engine.opens("tflite")) return;
  TemporaryFolder folder;
  RunRequest request;
  request.model.path = folder.path() / (as_onnx ? "known.onnx" : "known.tflite");
  replace_file(request.model.path, as_onnx ? known_model::as_onnx() : known_model::as_tflite());
  OpenModel model(runner, request, spec);
  Description description = model.description();
  description.backend = with_defaults(spec, engine, runner.device().clusters);
  const Setup setup = model.set_up(model.make_inputs(model.settings().front(), description));
  try {
    setup.open(model.plan_for(description), "trying " + spec.name()).first_outputs();
  } catch (const Error& error) {
    // It has started. An NPU may take only quantised models, or those compiled for it.
    if (contains(error.message(), "took none of the model's operators")) return;
    const std::string cause = on_one_line(error.message());
    if (!adapter || !contains(lowercase(cause), "adapter")) throw;
    // WebGPU's last words follow several places in its source.
    throw engine_error("it will not start on {}: {}", adapter->name, trim(split(cause, ':').back()))
        .with_hint(explain_failure(error, setup, false).hint());
  }
}

BackendStatus status_of(Runner& runner, const EngineFacts& engine, const std::string& variant) {
  const BackendSpec spec{.engine = engine.name, .variant = variant};
  BackendStatus status{spec.name(), engine.formats};
  try {
    status.engine = identify(runner, spec);
    if (!engine.is_for_cpu(variant)) require_start(runner, engine, spec, status.engine.adapter);
  } catch (const Error& error) {
    status.unavailable = error;
  }
  return status;
}

}  // namespace

std::vector<BackendStatus> list_backends(RunnerOptions options, Observer& observer) {
  options.exclusive = false;
  Runner runner(std::move(options), observer);
  std::vector<BackendStatus> backends;
  for (const EngineFacts& engine : runner.engines()) {
    for (const std::string& variant : variants_of(runner, engine))
      backends.push_back(status_of(runner, engine, variant));
  }
  return backends;
}

}  // namespace nnlap
