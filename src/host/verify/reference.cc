#include "host/verify/reference.h"

#include <set>

#include "core/base/text.h"
#include "core/cutting/assemble.h"
#include "host/workload/backend_choice.h"

namespace nnlap {
namespace {

using verify::Evaluator;
using verify::Implementation;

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

Evaluator open_cut(SessionPool& pool, const Setup& setup, const BackendSpec& backend,
                   const Cut& cut, const Tensors& sample, const std::string& label) {
  const auto& [model, signature] = setup.workload->parts.front();
  Segment segment = segment_of(model, signature, backend, cut);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    segment.inputs[i].type = sample[i]->type;
    segment.inputs[i].shape = sample[i]->shape;
    segment.inputs[i].dimension_names.clear();
  }
  return pool.add([&setup, plan = fitted(setup, Plan::of_one(std::move(segment))), sample, label] {
    const InputSet inputs{.samples = {sample}};
    const std::vector<Shape> shapes = inputs.first_shapes();
    return LiveSession(Worker(*setup.runner, label), {plan, {shapes.begin(), shapes.end()}},
                       SharedInputs(inputs));
  });
}

// An engine that misreads another's format may leave an output empty along an input's dimension.
void require_filled(const Setup& setup, const Tensors& outputs) {
  const Interface& interface = *setup.interface;
  std::set<std::string> filled;
  const auto each_axis = [](const TensorSpec& spec, const Shape& shape, const auto& visit) {
    for (std::size_t axis = 0; axis < std::min(shape.size(), spec.dimension_names.size()); ++axis)
      visit(spec.dimension_names[axis], shape[axis]);
  };
  for (std::size_t i = 0; i < interface.inputs.size(); ++i) {
    each_axis(interface.inputs[i], setup.inputs.samples.front()[i]->shape,
              [&](const std::string& name, std::int64_t size) {
                if (size > 0 && !name.empty()) filled.insert(name);
              });
  }
  for (std::size_t i = 0; i < interface.outputs.size(); ++i) {
    each_axis(interface.outputs[i], outputs[i]->shape,
              [&](const std::string& name, std::int64_t size) {
                if (size == 0 && filled.contains(name))
                  throw engine_error("it leaves output '{}' empty", interface.outputs[i].name);
              });
  }
}

Implementation::Source source_of(SessionPool& pool, const Setup& setup, Plan plan,
                                 Placement placement, std::string name, const std::string& label) {
  const BackendSpec backend = placement.segments.front().backend;
  return {
      .name = std::move(name),
      .workload = setup.workload,
      .interface = setup.interface,
      .behaviour = &setup.behaviour,
      .inputs = &setup.inputs,
      .open =
          [&pool, &setup, plan = std::move(plan), placement = std::move(placement),
           label](std::span<const ValueId> inner) {
            Plan exposing = inner.empty() ? plan : plan_exposing(setup, placement, inner);
            return pool.add([&setup, exposing = std::move(exposing), label] {
              return setup.open(exposing, label);
            });
          },
      .open_cut =
          [&pool, &setup, backend, label](const Cut& cut, const Tensors& sample) {
            return open_cut(pool, setup, backend, cut, sample, label);
          },
  };
}

}  // namespace

Implementation implementation_of(SessionPool& pool, const Setup& setup, const Plan& plan,
                                 const Description& description,
                                 std::optional<ElementType> float_type, Evaluator session) {
  Implementation::Source source = source_of(pool, setup, plan, description.placement(),
                                            description.label, "check: " + description.label);
  source.float_type = float_type;
  return Implementation(std::move(source), std::move(session));
}

Reference reference_on(SessionPool& pool, const Setup& setup, const BackendSpec& backend,
                       const std::string& prefix) {
  Notices unheard;
  const EngineFacts& engine = find_engine(*setup.runner, backend.engine);
  const Plan plan =
      make_plan(*setup.workload, engine, compile_target(*setup.runner, backend), unheard).plan;
  const std::string label = "reference: " + backend.text();
  Implementation::Source source =
      source_of(pool, setup, plan, Placement::whole(backend), prefix + backend.text(), label);
  const auto open = [&setup, plan, label] { return setup.open(plan, label); };
  pool.make_room_for_another();
  LiveSession session = open();
  source.float_type = session.state().settings.float_type;
  const BackendSpec kernels = kernels_that_ran(backend, session.state().settings);
  auto implementation =
      std::make_unique<Implementation>(std::move(source), pool.add(open, std::move(session)));
  const auto outputs = implementation->run(std::span(setup.inputs.samples).first(1));
  if (std::ranges::count(engine.home_formats, setup.workload->format) == 0)
    require_filled(setup, outputs.front());
  return {.setup = &setup,
          .backend = backend,
          .kernels = kernels,
          .implementation = std::move(implementation)};
}

Reference find_reference(SessionPool& pool, const Setup& setup, const BackendSpec& measured,
                         const std::string& prefix) {
  std::vector<std::string> unable;
  for (const BackendSpec& backend :
       reference_candidates(*setup.runner, *setup.workload, measured)) {
    try {
      Reference found = reference_on(pool, setup, backend, prefix);
      if (!same_kernels(found.kernels, measured, *setup.workload)) return found;
    } catch (const Error&) {
      unable.push_back(backend.text());
    }
  }
  return {.why_none = unable.empty()
                          ? kNoSecondBackend
                          : "no second backend could run it; tried " + join(unable, "; ")};
}

bool shares_kernels(const Reference& reference, const Description& description,
                    const EffectiveSettings& settings) {
  const std::vector<PlacedSegment> segments = description.placement().segments;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const EffectiveSettings& own = settings.of_segment(i, segments.size());
    if (same_kernels(reference.kernels, kernels_that_ran(segments[i].backend, own),
                     *reference.setup->workload))
      return true;
  }
  return false;
}

std::string why_unvouched(const Reference& reference, const Description& description,
                          bool is_reference) {
  const Setup& setup = *reference.setup;
  if (reference_candidates(*setup.runner, *setup.workload, reference.kernels).empty())
    return kNoSecondBackend;
  const char* const subject =
      description.placement().is_whole() ? "it has the kernels of" : "a segment has the kernels of";
  return fmt::format("{} the reference, with which no other backend agrees",
                     is_reference ? "it is" : subject);
}

std::string find_voucher(SessionPool& pool, const Reference& reference, OutputRequest request) {
  const Reference second = find_reference(pool, *reference.setup, reference.kernels);
  if (!second.implementation) return {};
  request.locate = false;
  OutputVerdicts unreported;
  try {
    verify::check_outputs(*second.implementation, reference.implementation.get(), request,
                          unreported);
  } catch (const Error&) {
    return {};
  }
  return unreported.check.status == Agreement::kPass ? second.backend.text() : "";
}

void check_against(const Reference& reference, Implementation& candidate,
                   const OutputRequest& request, OutputVerdicts& verdicts) {
  verify::check_outputs(candidate, reference.implementation.get(), request, verdicts);
  if (reference.implementation) {
    reference.implementation->close();
  } else {
    verdicts.check.reason = request.check ? reference.why_none : "--no-check was given";
  }
}

}  // namespace nnlap
