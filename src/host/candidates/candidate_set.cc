#include "host/candidates/candidate_set.h"

#include <ranges>
#include <set>

#include "core/plan/litert_interpreter.h"
#include "host/candidates/compared_models.h"
#include "host/candidates/labels.h"
#include "host/inputs/counterparts.h"
#include "host/verify/expectation.h"
#include "host/workload/backend_choice.h"
#include "host/workload/placing/arrange.h"

namespace nnlap {
namespace {

// The CompiledModel backend that the candidate has by nnlap's choice, not the user's; or nothing.
std::optional<BackendSpec> replaceable_backend(const ComparedCandidate& candidate) {
  const CandidateRequest& request = candidate.request;
  const bool is_named = request.backend && !request.backend->variant.empty();
  if (request.plan || request.placement || (is_named && !candidate.is_unasked)) return std::nullopt;
  const Placement placement = candidate.description.placement();
  for (const PlacedSegment& segment : placement.segments) {
    if (has_interpreter_twin(segment.backend)) return segment.backend;
  }
  return std::nullopt;
}

std::string relabelled(std::string label, const BackendSpec& from, const BackendSpec& to) {
  const std::size_t at = label.find(from.text());
  if (at == std::string::npos) return fmt::format("{} on {}", label, to.name());
  return label.replace(at, from.text().size(), to.text());
}

}  // namespace

bool is_lower_precision(const BackendSpec& backend) {
  return backend.precision.value_or(ElementType::kF32) != ElementType::kF32;
}

bool lowers_precision(const Measurement& measurement) {
  const std::optional<ElementType> own = measurement.setup->behaviour.float_type;
  const std::optional<ElementType> used = measurement.settings()->float_type;
  return (own && used && epsilon_of(*used) > epsilon_of(*own)) ||
         std::ranges::any_of(measurement.description.placement().segments, is_lower_precision,
                             &PlacedSegment::backend);
}

void ComparedCandidate::arrange() {
  if (candidate) return;
  adopt_plan(nnlap::arrange(model->model, *setup, request, description),
             *model->model.request().observer);
}

CandidateSet::CandidateSet(const ComparisonRequest& request, Purpose purpose)
    : request_(&request),
      purpose_(purpose),
      runner_(request.common.runner, *request.common.observer) {
  for (const BackendSpec& backend : request.backends) validate_backend(runner_, backend);
  for (const std::string& path : request.models) add_model(path);
  drop_impossible_pairs();
  bool has_expected = false;
  bool has_given = false;
  for (const ComparedModel& each : models_) {
    has_expected |= !each.model.request().outputs.expected.empty();
    has_given |= !each.model.request().inputs.values.empty();
  }
  refuse_idle_options(request.common.outputs, has_expected, has_given);
  std::vector<Description*> descriptions;
  for (ComparedCandidate& each : candidates_) descriptions.push_back(&each.description);
  tell_apart(descriptions);
  ComparedModel& source = source_of_inputs(models_);
  set_up(source, source);
  for (ComparedModel& model : models_) {
    if (&model != &source) set_up(model, source);
  }
  // A mistake in a placement is the user's, so it is found before anything is measured.
  for (ComparedCandidate& each : candidates_) {
    if (!each.request.is_plan() && !request.common.draw) continue;
    attempt(each, [&] { each.arrange(); });
    if (each.error && each.request.is_plan() && each.error->fault() == Fault::kUsage)
      throw Error(*each.error);
  }
}

void CandidateSet::add_model(const std::string& path) {
  const PlacingRequest& placing = request_->common.placing;
  std::vector<std::optional<Executor>> executors(placing.executors.begin(),
                                                 placing.executors.end());
  if (executors.empty()) executors.emplace_back();
  const bool by_hand =
      !placing.rules.empty() || (!placing.executors.empty() && placing.plans.empty());

  ComparedModel* model = nullptr;
  const auto add_backend = [&](const std::optional<BackendSpec>& backend) {
    if (!by_hand || purpose_ == Purpose::kCompare) add(*model, {backend});
    if (!by_hand) return;
    for (const auto executor : executors) add(*model, {backend, placing.rules, executor});
  };
  for (const BackendSpec& backend : request_->backends) {
    // MLIR is compiled with each backend's flags as it is opened.
    if (model == nullptr || model->model.workload().compilation) model = &open_model(path, backend);
    add_backend(backend);
  }
  if (model == nullptr) {
    model = &open_model(path, std::nullopt);
    const std::size_t before = candidates_.size();
    if (purpose_ != Purpose::kProfile && request_->models.size() == 1 && !by_hand)
      std::ranges::for_each(ready_backends(runner_, model->model.workload(),
                                           purpose_ == Purpose::kPlan, model->blank.notices),
                            add_backend);
    std::ranges::for_each(candidates_ | std::views::drop(before),
                          [](ComparedCandidate& each) { each.is_unasked = true; });
    if (candidates_.size() == before && (by_hand || placing.plans.empty()))
      add_backend(std::nullopt);
  }
  for (const NamedPlan& plan : placing.plans) {
    for (const auto executor : executors) add(*model, {.executor = executor, .plan = plan});
  }
}

ComparedModel& CandidateSet::open_model(const std::string& path,
                                        const std::optional<BackendSpec>& backend) {
  ComparedModel& opened =
      models_.emplace_back(open_among_others(runner_, *request_, path, backend));
  refuse_shape_sweep(opened.model);
  opened.blank = opened.model.description();
  return opened;
}

ComparedCandidate& CandidateSet::add(ComparedModel& model, CandidateRequest request) {
  ComparedCandidate& added =
      candidates_.emplace_back(ComparedCandidate{{model.blank}, &model, std::move(request)});
  if (const auto& backend = added.request.backend) model.model.adopt_operator_libraries(*backend);
  choose_for(added);
  return added;
}

void CandidateSet::choose_for(ComparedCandidate& candidate) {
  const std::optional<BackendSpec>& backend = candidate.request.backend;
  const Workload& workload = candidate.model->model.workload();
  Description& description = candidate.description;
  description.backend = backend.value_or(BackendSpec{});
  // A plan names its own backends, so the default is not used.
  const bool is_ours = !candidate.request.plan && !candidate.request.placement;
  Notices unheard;
  candidate.attempt([&] {
    description.backend =
        choose_backend(runner_, backend, workload, is_ours ? description.notices : unheard);
  });
  if (is_ours) description.in_place_of = displaced_backend(backend, description.backend, workload);
  description.label = label_of(candidate.request, description.backend);
}

// Of several models on several backends, each engine is meant for the formats that it takes. A
// model or a backend that would be left with no pair keeps its failures.
void CandidateSet::drop_impossible_pairs() {
  const auto is_possible = [&](const ComparedCandidate& each) {
    const std::optional<BackendSpec>& backend = each.request.backend;
    return !backend ||
           can_take(find_engine(runner_, backend->engine), each.model->model.workload());
  };
  std::set<std::string> paths;
  std::set<std::string> engines;
  for (const ComparedCandidate& each : candidates_) {
    if (!each.request.backend || !is_possible(each)) continue;
    paths.insert(each.description.model.path);
    engines.insert(each.request.backend->engine);
  }
  std::erase_if(candidates_, [&](const ComparedCandidate& each) {
    return !is_possible(each) && paths.contains(each.description.model.path) &&
           engines.contains(each.description.backend.engine);
  });
}

// Where the Interpreter fares no better, the first failure is the one to report, unless that is a
// known limit of CompiledModel.
void CandidateSet::attempt(ComparedCandidate& candidate, const std::function<void()>& body) {
  if (candidate.error) return;
  const Description before = candidate.description;
  candidate.attempt(body);
  const std::optional<Error> cause = candidate.error;
  if (!cause || !is_compiled_model_failure(*cause)) return;
  const std::optional<BackendSpec> replaced = replaceable_backend(candidate);
  if (!replaced) return;

  OpenModel& model = candidate.model->model;
  std::string known_before = model.workload().compiled_model_refusal;
  ComparedCandidate failed = candidate;
  model.set_compiled_model_refusal(refusal_in(*cause));
  static_cast<Measurement&>(candidate) = {before, failed.setup};
  candidate.description.plan.reset();
  if (auto& backend = candidate.request.backend; backend && candidate.is_unasked) {
    backend = interpreter_twin(*backend);
    backend->variant.clear();  // So that the choice is noted.
  }
  choose_for(candidate);
  candidate.description.label = relabelled(before.label, *replaced, candidate.description.backend);
  candidate.attempt(body);
  if (!candidate.error || !compiled_model_limit_in(*cause).empty()) return;
  candidate = std::move(failed);
  model.set_compiled_model_refusal(std::move(known_before));
}

ComparedCandidate& CandidateSet::add_late(CandidateRequest request) {
  ComparedModel& first = models_.front();
  ComparedCandidate& added = add(first, std::move(request));
  added.setup = &*first.setup;
  first.model.describe_inputs(first.setup->inputs, added.description);
  return added;
}

// Finding how fed inputs grow takes a run, which one backend may fail and the next make.
std::optional<InputSet> CandidateSet::own_inputs(ComparedModel& model, Notices& notices) {
  for (ComparedCandidate& each : candidates_) {
    if (each.model != &model || each.error) continue;
    std::optional<InputSet> inputs;
    attempt(each, [&] {
      Description described{.backend = each.description.backend};
      inputs = model.model.make_inputs(model.model.settings().front(), described);
      notices = described.notices;
      // Other models may take these inputs, and describe_inputs says this of each one's own graph.
      std::erase_if(notices.warnings, [](const Warning& warning) {
        return warning.code == WarningCode::kDataDependent;
      });
    });
    if (!each.error) return inputs;
    if (each.error->fault() == Fault::kUsage)
      throw each.error->with_context(model.blank.model.path);
  }
  return std::nullopt;
}

void CandidateSet::set_up(ComparedModel& model, const ComparedModel& source) {
  std::optional<InputSet> inputs;
  if (source.setup)
    inputs = adopt_inputs(model.model.interface(), source.model.interface(), source.setup->inputs);
  if (!inputs && model.shape_refusal) throw Error(*model.shape_refusal);
  model.shares_inputs = inputs || &model == &source;
  const bool answers_as_source = inputs && find_counterparts(source.model.interface().outputs,
                                                             model.model.interface().outputs);
  // A package's expected outputs go with its own inputs.
  model.outputs = (inputs ? request_->common : model.model.request()).outputs;
  Notices& notices = model.blank.notices = {};
  if (inputs) {
    notices.warnings = source.blank.notices.warnings;
  } else {
    inputs = own_inputs(model, notices);
    if (!inputs) return;
    if (source.setup)
      notices.note("the models take different inputs, so each has its own, and its own reference");
  }
  const Setup& setup = model.setup.emplace(model.model.set_up(std::move(*inputs)));
  model.expected_of = answers_as_source ? &*source.setup : &setup;
  // A mistake in what is expected is the user's, and not each backend's.
  const Expectations read_early(model.outputs, model.expected_of->interface->outputs, setup.inputs,
                                notices);

  for (ComparedCandidate& each : candidates_) {
    if (each.model != &model) continue;
    each.setup = &setup;
    model.model.describe_inputs(setup.inputs, each.description);
    each.description.notices.add(notices);
  }
}

std::vector<Measurement*> CandidateSet::measurements() {
  std::vector<Measurement*> all;
  for (Measurement& each : candidates_) all.push_back(&each);
  return all;
}

std::vector<Result> CandidateSet::results(bool interrupted) const {
  std::vector<Result> results;
  for (const Measurement& each : candidates_) results.push_back(make_result(each, interrupted));
  return results;
}

}  // namespace nnlap
