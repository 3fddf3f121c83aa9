#include "host/verify/reference.h"

#include "core/base/text.h"
#include "core/cutting/assemble.h"
#include "host/workload/backend_choice.h"

namespace nnlap {
namespace {

using verify::Evaluator;
using verify::Implementation;

Evaluator evaluator_of(LiveSession trial) {
  return [trial = std::make_shared<LiveSession>(std::move(trial))](const Tensors& sample) {
    return trial->outputs_for(sample);
  };
}

Plan fitted(const Setup& setup, Plan cuts) {
  Notices unheard;
  Runner& runner = *setup.runner;
  return fit_cuts(std::move(cuts), *setup.workload, runner.engines(), compile_target(runner, {}),
                  unheard)
      .plan;
}

Plan plan_exposing(const Setup& setup, const Placement& placement, std::span<const ValueId> inner) {
  const auto& [model, signature] = setup.workload->parts.front();
  if (placement.is_whole()) {
    return fitted(setup, Plan::of_one(whole_cut(model, signature,
                                                placement.segments.front().backend, inner)));
  }
  const CutGraph graph(model, signature, setup.inputs.first_shapes(), placement.tensors);
  return fitted(setup, assemble(graph, placement, inner));
}

Evaluator open_cut(const Setup& setup, const BackendSpec& backend, const Cut& cut,
                   const Tensors& sample, const std::string& label) {
  const auto& [model, signature] = setup.workload->parts.front();
  Segment segment = segment_of(model, signature, backend, cut);
  const InputSet inputs{.samples = {sample}};
  for (std::size_t i = 0; i < sample.size(); ++i) {
    segment.inputs[i].type = sample[i]->type;
    segment.inputs[i].shape = sample[i]->shape;
    segment.inputs[i].dimension_names.clear();
  }
  const std::vector<Shape> shapes = inputs.first_shapes();
  const SharedInputs shared(inputs);
  LiveSession trial(
      Worker(*setup.runner, label),
      {fitted(setup, Plan::of_one(std::move(segment))), {shapes.begin(), shapes.end()}}, shared);
  return evaluator_of(std::move(trial));
}

Implementation::Source source_of(const Setup& setup, Plan plan, Placement placement,
                                 std::string name, const std::string& label) {
  const BackendSpec backend = placement.segments.front().backend;
  return {
      .name = std::move(name),
      .workload = setup.workload,
      .interface = setup.interface,
      .behaviour = &setup.behaviour,
      .inputs = &setup.inputs,
      .open =
          [&setup, plan = std::move(plan), placement = std::move(placement),
           label](std::span<const ValueId> inner) {
            return evaluator_of(
                setup.open(inner.empty() ? plan : plan_exposing(setup, placement, inner), label));
          },
      .open_cut =
          [&setup, backend, label](const Cut& cut, const Tensors& sample) {
            return open_cut(setup, backend, cut, sample, label);
          },
  };
}

Implementation candidate_of(const Setup& setup, const Plan& plan, LiveSession& trial,
                            const Result& result) {
  const BackendRecord& backend = result.backend;
  Implementation::Source source = source_of(
      setup, plan, backend.plan ? backend.plan->placement : Placement::whole(backend.spec),
      result.label, "check: " + result.label);
  if (backend.settings) source.float_type = backend.settings->float_type;
  return Implementation(std::move(source), std::bind_front(&LiveSession::outputs_for, &trial));
}

}  // namespace

Reference reference_on(const Setup& setup, const BackendSpec& backend, const std::string& prefix) {
  Notices unheard;
  const EngineFacts& engine = find_engine(*setup.runner, backend.engine);
  LoadedPlan loaded =
      make_plan(*setup.workload, engine, compile_target(*setup.runner, backend), unheard);
  const std::string label = "reference: " + backend.text();
  LiveSession trial = setup.open(loaded.plan, label);
  Implementation::Source source = source_of(
      setup, std::move(loaded.plan), Placement::whole(backend), prefix + backend.text(), label);
  source.float_type = trial.state().settings.float_type;
  auto implementation =
      std::make_unique<Implementation>(std::move(source), evaluator_of(std::move(trial)));
  implementation->run(std::span(setup.inputs.samples).first(1));
  return {&setup, backend, std::move(implementation)};
}

Reference find_reference(const Setup& setup, const BackendSpec& measured,
                         const std::string& prefix) {
  std::vector<std::string> unable;
  for (const BackendSpec& backend :
       reference_candidates(*setup.runner, *setup.workload, measured)) {
    try {
      return reference_on(setup, backend, prefix);
    } catch (const Error&) {
      unable.push_back(backend.text());
    }
  }
  return {.why_none = unable.empty()
                          ? "no second backend takes this model"
                          : "no second backend could run it; tried " + join(unable, "; ")};
}

std::string find_voucher(const Reference& reference, OutputRequest request) {
  const Reference second = find_reference(*reference.setup, reference.backend);
  if (!second.implementation) return {};
  request.locate = false;
  Result unreported;
  try {
    verify::check_outputs(*second.implementation, reference.implementation.get(), request,
                          unreported);
  } catch (const Error&) {
    return {};
  }
  return unreported.check.status == Agreement::kPass ? second.backend.text() : "";
}

bool repeats_outputs(const Setup& setup, const Plan& plan, LiveSession& trial,
                     const Result& result) {
  Implementation candidate = candidate_of(setup, plan, trial, result);
  return verify::repeats_outputs(candidate, result);
}

void check_backend(const Setup& setup, const Plan& plan, LiveSession& trial,
                   const Reference& reference, const OutputRequest& request, Result& result) {
  Implementation candidate = candidate_of(setup, plan, trial, result);
  verify::check_outputs(candidate, reference.implementation.get(), request, result);
  if (reference.implementation) {
    reference.implementation->close();
  } else {
    result.check.reason = request.check ? reference.why_none : "--no-check was given";
  }
}

}  // namespace nnlap
