#include "host/workload/placing/probing.h"

#include <numeric>

#include "core/base/text.h"
#include "core/cutting/assemble.h"
#include "host/workload/backend_choice.h"
#include "host/workload/make_plan.h"
#include "host/workload/subject.h"

namespace nnlap {
namespace {

struct CutRun {
  Tensors outputs;
  Nanoseconds time = 0;
};

// Runs one cut once, on the model's own inputs and zeros for the others.
CutRun run_cut(const Setup& setup, Segment segment, const std::string& label,
               Fallback fallback = Fallback::kRuns) {
  const Part& part = setup.workload->parts.front();
  const std::vector<ValueId>& model_inputs = part.model.subgraphs[part.signature.subgraph].inputs;
  InputSet inputs{.samples = {{}}};
  Tensors& sample = inputs.samples.front();
  for (const ValueId id : segment.cut->inputs) {
    if (const auto given = std::ranges::find(model_inputs, id); given != model_inputs.end()) {
      sample.push_back(setup.inputs.samples.front()[given - model_inputs.begin()]);
      continue;
    }
    Tensor zeros(segment.inputs[sample.size()].type, *segment.inputs[sample.size()].shape);
    std::ranges::fill(zeros.bytes(), std::byte{});
    sample.emplace_back(std::move(zeros));
  }
  const std::vector<Shape> shapes = inputs.first_shapes();
  Notices unheard;
  const LoadedPlan loaded =
      fit_cuts(Plan::of_one(std::move(segment)), *setup.workload, setup.runner->engines(),
               compile_target(*setup.runner, {}), unheard);
  const SharedInputs shared(inputs);
  LiveSession trial(Worker(*setup.runner, label), {loaded.plan, {shapes.begin(), shapes.end()}},
                    shared);
  const Nanoseconds time = trial.run({.restart = true}).times.front();
  CutRun run{trial.outputs(), time};
  if (fallback == Fallback::kRuns) return run;
  if (const auto taken = trial.state().settings.delegation;
      taken && taken->delegated < taken->operators)
    throw engine_error("it leaves that to the CPU");
  return run;
}

std::vector<LearnedTensor> learn_on(const Setup& setup, const CutGraph& graph,
                                    std::span<const ValueId> unknown, const BackendSpec& backend) {
  std::vector<ValueId> extra(unknown.begin(), unknown.end());
  std::erase_if(extra,
                [&](ValueId id) { return std::ranges::count(graph.graph().outputs, id) != 0; });
  const Segment segment = whole_cut(graph.model(), graph.signature(), backend, extra);
  const Tensors outputs = run_cut(setup, segment, "finding the shapes").outputs;
  std::vector<LearnedTensor> learned;
  for (std::size_t port = 0; port < outputs.size(); ++port) {
    const ValueId id = segment.cut->outputs[port];
    if (std::ranges::binary_search(unknown, id))
      learned.push_back(graph.as_learned(id, outputs[port]->type, outputs[port]->shape));
  }
  return learned;
}

}  // namespace

std::optional<Error> why_uncuttable(const Setup& setup) {
  if (const ModelFormat format = setup.workload->parts.front().model.format; !can_be_cut(format)) {
    return usage_error("nnlap cannot cut {}", traits_of(format).description)
        .with_hint("to split it, name the model that it was made from");
  }
  if (setup.workload->parts.size() > 1)
    return usage_error("a package of several models cannot be cut")
        .with_hint("name one of its models");
  if (setup.shapes_change) {
    return usage_error(
               "a model is cut for one shape of each input, and here they change between runs")
        .with_hint("give inputs of one shape, without --reshape or a --feed that grows");
  }
  return std::nullopt;
}

CutGraph learn_cut_graph(const Setup& setup) {
  if (const auto error = why_uncuttable(setup)) throw Error(*error);
  const auto& [model, signature] = setup.workload->parts.front();
  const std::vector<Shape> shapes = setup.inputs.first_shapes();
  CutGraph graph(model, signature, shapes);
  const std::vector<ValueId> unknown = graph.unknown_values();
  if (unknown.empty()) return graph;
  for (const BackendSpec& backend : reference_candidates(*setup.runner, *setup.workload, {})) {
    try {
      return {model, signature, shapes, learn_on(setup, graph, unknown, backend)};
    } catch (const Error&) {
      continue;
    }
  }
  return graph;
}

Nanoseconds try_units(const Setup& setup, const CutGraph& graph, std::span<const std::size_t> units,
                      const BackendSpec& backend, Fallback fallback) {
  return run_cut(setup, cut_segment(graph, units, backend), "trying " + backend.name(), fallback)
      .time;
}

std::vector<Refusal> find_refusals(const Setup& setup, const CutGraph& graph,
                                   std::span<const std::size_t> units, const BackendSpec& backend,
                                   std::size_t most, Fallback fallback) {
  if (most == 0 || units.empty()) return {};
  try {
    try_units(setup, graph, units, backend, fallback);
    return {};
  } catch (const Error& error) {
    if (units.size() == 1) return {{units.front(), error}};
  }
  std::vector<Refusal> refusals =
      find_refusals(setup, graph, units.first(units.size() / 2), backend, most, fallback);
  std::ranges::move(find_refusals(setup, graph, units.subspan(units.size() / 2), backend,
                                  most - refusals.size(), fallback),
                    std::back_inserter(refusals));
  return refusals;
}

Error name_refusal(const CutGraph& graph, const BackendSpec& backend, const Refusal& refusal) {
  const std::vector<std::size_t>& operators = graph.units()[refusal.unit].operators;
  const auto mentioned = std::ranges::find_if(operators, [&](std::size_t op) {
    const std::string& type = graph.graph().operators[op].type;
    return contains(refusal.error.message(), type.substr(type.find(':') + 1));
  });
  const std::string others =
      operators.size() == 1
          ? ""
          : fmt::format(", or one of the {} that cannot be parted from it", operators.size() - 1);
  return engine_error("{} cannot run {}{}: {}", backend.name(),
                      graph.describe(mentioned != operators.end() ? *mentioned : operators.front()),
                      others, refusal.error.message())
      .with_hint(
          fmt::format("give it another backend, with --place {}=BACKEND", operators.front()));
}

std::optional<Error> blame_placed_operator(const Setup& setup, const Placement& placement) {
  if (why_uncuttable(setup)) return std::nullopt;
  const auto& [model, signature] = setup.workload->parts.front();
  const CutGraph graph =
      placement.is_whole()
          ? learn_cut_graph(setup)
          : CutGraph(model, signature, setup.inputs.first_shapes(), placement.tensors);
  const auto units = units_by_segment(graph, placement);
  for (std::size_t segment = 0; segment < units.size(); ++segment) {
    const BackendSpec& backend = placement.segments[segment].backend;
    const std::vector<Refusal> refusals = find_refusals(setup, graph, units[segment], backend, 1);
    if (refusals.empty()) continue;
    // An engine that does not load refuses everything, and no operator is to blame.
    if (!loads(*setup.runner, backend)) return std::nullopt;
    return name_refusal(graph, backend, refusals.front());
  }
  return std::nullopt;
}

}  // namespace nnlap
