#include "host/workload/placing/arrange.h"

#include "core/base/text.h"
#include "core/cutting/assemble.h"
#include "host/workload/backend_choice.h"
#include "host/workload/placing/by_hand.h"
#include "host/workload/placing/drawing.h"
#include "host/workload/placing/probing.h"
#include "host/workload/subject.h"

namespace nnlap {
namespace {

Placement placement_from_file(const Setup& setup, const NamedPlan& named,
                              Description& description) {
  const PlanFile here = plan_file_of(
      {.model = description.model, .inputs = description.inputs, .device = description.device});
  require_same_subject(named.file.subject, here.subject);
  if (std::string mismatch = device_mismatch(named.file.device, here.device); !mismatch.empty())
    description.notices.warn(
        WarningCode::kOtherDevice, std::move(mismatch),
        "it runs, but another plan may be faster; make one here with `nnlap plan`");
  Placement placement = named.file.placement;
  if (placement.streams != description.scenario.streams.value_or(1)) {
    description.notices.note(fmt::format("{} was made for {}, and ran in {}", named.path,
                                         count_of(placement.streams, "stream"),
                                         description.scenario.streams.value_or(1)));
    placement.predicted.reset();
  }
  for (PlacedSegment& segment : placement.segments)
    segment.backend =
        choose_backend(*setup.runner, segment.backend, *setup.workload, description.notices);
  return placement;
}

Placement placement_of(const Setup& setup, const CandidateRequest& candidate,
                       Description& description) {
  if (candidate.placement) return *candidate.placement;
  if (candidate.plan) {
    Placement placement = placement_from_file(setup, *candidate.plan, description);
    if (candidate.executor.value_or(placement.executor) != placement.executor) {
      if (candidate.executor == Executor::kPipeline && !has_lanes(placement.executor))
        give_each_backend_a_lane(placement);
      placement.executor = *candidate.executor;
      placement.predicted.reset();
    }
    return placement;
  }
  const Executor executor = candidate.executor.value_or(Executor::kLinear);
  if (candidate.rules.empty()) return {executor, {{description.backend}}};
  std::vector<PlaceRule> rules = candidate.rules;
  for (PlaceRule& rule : rules)
    rule.backend =
        choose_backend(*setup.runner, rule.backend, *setup.workload, description.notices);
  return place_by_hand(learn_cut_graph(setup), rules, description.backend, executor,
                       description.notices);
}

PlanRecord record_of(Placement placement, const Plan& plan) {
  PlanRecord record{std::move(placement)};
  for (const Segment& segment : plan.segments) {
    // A package has a segment for each of its models.
    const PlacedSegment& placed =
        record.placement.segments[record.placement.is_whole() ? 0 : record.segments.size()];
    record.segments.push_back(
        {segment.backend, format_ranges(placed.operators),
         has_lanes(plan.executor) ? placed.lane : 0,
         record.placement.predicted && plan.segments.size() == record.placement.segments.size()
             ? placed.predicted
             : std::nullopt});
  }
  for (const Link& link : plan.wiring.links) {
    const TensorSpec& spec = plan.segments[link.from.segment].outputs[link.from.index];
    record.transfers.push_back(
        {link, spec.name,
         link.fixed ? std::optional(byte_size(spec.type, *spec.shape)) : std::nullopt});
  }
  return record;
}

Plan plan_of(OpenModel& model, const Setup& setup, const CandidateRequest& candidate,
             Description& description) {
  Placement placement = placement_of(setup, candidate, description);
  const BackendSpec as_plan{.engine = std::string(kPlanEngine),
                            .variant = std::string(name_of(placement.executor))};
  Plan plan;
  if (placement.is_whole()) {
    description.backend = placement.segments.front().backend;
    plan = model.plan_for(description);
    plan.executor = placement.executor;
  } else {
    description.backend = as_plan;
    LoadedPlan loaded =
        load_placement(setup, placement, *model.request().observer, description.notices);
    if (loaded.compilation) description.compilation = loaded.compilation;
    plan = std::move(loaded.plan);
  }
  const int to_fill = placement.streams_to_fill_pipeline();
  if (placement.executor == Executor::kPipeline && !description.scenario.streams)
    description.notices.note(fmt::format(
        "one input at a time leaves a pipeline's lanes idle; --streams {} fills it", to_fill));
  description.backend = as_plan;
  description.plan = record_of(std::move(placement), plan);
  return plan;
}

}  // namespace

Plan arrange(OpenModel& model, const Setup& setup, const CandidateRequest& candidate,
             Description& description) {
  Plan plan;
  if (candidate.plan) {
    plan = in_context(candidate.plan->path,
                      [&] { return plan_of(model, setup, candidate, description); });
  } else {
    plan = candidate.is_plan() ? plan_of(model, setup, candidate, description)
                               : model.plan_for(description);
  }
  if (model.request().draw) description.drawing = draw(setup, description.plan);
  return plan;
}

LoadedPlan load_placement(const Setup& setup, const Placement& placement, Observer& observer,
                          Notices& notices) {
  Runner& runner = *setup.runner;
  const CompileTarget target = compile_target(runner, placement.segments.front().backend, [&] {
    observer.on_progress("compiling", std::nullopt);
  });
  if (placement.is_whole())
    return make_plan(*setup.workload, find_engine(runner, target.backend.engine), target, notices);
  if (const auto error = why_uncuttable(setup)) throw Error(*error);
  const auto& [model, signature] = setup.workload->parts.front();
  const CutGraph graph(model, signature, setup.inputs.first_shapes(), placement.tensors);
  return fit_cuts(assemble(graph, placement), *setup.workload, runner.engines(), target, notices);
}

std::string label_of(const CandidateRequest& candidate, const BackendSpec& backend) {
  std::string label = candidate.plan ? candidate.plan->path : backend.text();
  for (const PlaceRule& rule : candidate.rules) label += fmt::format(" + {}", rule.text());
  if (candidate.executor) label += fmt::format(" ({})", name_of(*candidate.executor));
  return label;
}

}  // namespace nnlap
