#include "host/workload/open_model.h"

#include "core/base/text.h"
#include "core/plan/litert_interpreter.h"
#include "host/inputs/assumptions.h"
#include "host/inputs/input_source.h"
#include "host/workload/backend_choice.h"
#include "host/workload/failure.h"
#include "host/workload/optional_inputs.h"
#include "host/workload/package_data.h"
#include "host/workload/sample_request.h"
#include "host/workload/subject.h"

namespace nnlap {
namespace {

// A module's functions are peers, unlike a model's signatures, of which the first is the main one.
void report_other_signatures(const Workload& workload, Notices& notices) {
  const std::vector<Signature>& signatures = workload.parts.front().model.signatures;
  if (signatures.size() == 1) return;
  std::vector<std::string> names(signatures.size());
  std::ranges::transform(signatures, names.begin(), &Signature::name);
  if (is_opaque(workload) && !signatures.front().is_main) {
    throw usage_error("{}: it has several entry points: {}", workload.path, join(names))
        .with_hint("choose one with --signature NAME");
  }
  notices.note(
      fmt::format("the first signature was run; --signature chooses among {}", join(names)));
}

void add_operator_libraries(const BackendSpec& backend, Workload& workload) {
  for (const std::string& library : backend.operator_libraries) {
    std::vector<std::string>& known = workload.operator_libraries[backend.engine];
    if (std::ranges::count(known, library) == 0) known.push_back(library);
  }
}

}  // namespace

OpenModel::OpenModel(Runner& runner, RunRequest request, const std::optional<BackendSpec>& backend)
    : runner_(&runner),
      request_(std::move(request)),
      workload_(with_free_inputs(
          with_named_inputs(open_workload(request_.model.path, request_.model.signature,
                                          compile_target(backend.value_or(BackendSpec{}))),
                            request_),
          request_.model.freed_inputs)),
      interface_(interface_of(workload_)) {
  report_compilation(workload_.compilation);
  for (const Part& part : workload_.parts) {
    if (const FormatTraits& traits = traits_of(part.model.format); traits.only_generates) {
      throw usage_error("{}: this is {}, whose engine takes tokens and no tensors", workload_.path,
                        traits.description)
          .with_hint("`nnlap generate` measures it");
    }
    if (std::ranges::any_of(part.model.values, &Value::variable))
      set_compiled_model_refusal(kVariableTensors);
  }
  if (request_.model.signature.empty()) report_other_signatures(workload_, blank_.notices);
  if (workload_.package) use_package_data(*workload_.package, request_);
  complete_sample_request(interface_, request_);
  blank_.model = {workload_.path,      workload_.hash(),
                  workload_.format,    workload_.parts.front().signature.name,
                  request_.model.name, workload_.bytes()};
  shapes_ =
      resolve_shapes(request_, interface_.input_ports(), blank_.model.hash, blank_.model.signature);
  blank_.scenario = request_.scenario;
  blank_.seed = request_.inputs.seed;
  blank_.reshaped = request_.reshape;
  blank_.device = runner.device();
  if (backend) add_operator_libraries(*backend, workload_);
  for (const PlaceRule& rule : request_.placing.rules)
    add_operator_libraries(rule.backend, workload_);
  for (const NamedPlan& plan : request_.placing.plans) {
    if (!workload_.operator_libraries.empty()) break;
    for (const PlacedSegment& segment : plan.file.placement.segments)
      add_operator_libraries(segment.backend, workload_);
  }
}

// Rivals may name two builds of one library, which would clash in one session.
void OpenModel::adopt_operator_libraries(const BackendSpec& backend) {
  if (workload_.operator_libraries.empty()) add_operator_libraries(backend, workload_);
}

const Plan& OpenModel::plan_for(Description& description) {
  const BackendSpec& backend = description.backend;
  auto loaded = std::ranges::find(loaded_, backend, &Loaded::backend);
  if (loaded == loaded_.end()) {
    Notices notices;
    LoadedPlan plan = make_plan(workload_, find_engine(*runner_, backend.engine),
                                compile_target(backend), notices);
    if (!workload_.compilation) report_compilation(plan.compilation);
    loaded = loaded_.insert(loaded, {backend, std::move(plan), std::move(notices)});
  }
  description.notices.add(loaded->notices);
  if (loaded->plan.compilation) description.compilation = loaded->plan.compilation;
  return loaded->plan.plan;
}

InputSet OpenModel::make_inputs(const ShapeSetting& setting, Description& description) {
  const InputSource source(interface_, request_.inputs, setting, labels_file_of(request_),
                           description.notices);
  // An expected output shows that the user means to test an empty input.
  if (request_.outputs.expected.empty()) source.require_work();
  InputSet inputs = source.make();
  const Ports ports = interface_.input_ports();
  warn_of_assumed_values(ports, inputs.origins, description.notices);
  describe_inputs(inputs, description);
  if (source.may_grow())
    inputs = source.make(first_output_shapes(plan_for(description), std::move(inputs)));
  description.sample_count = inputs.samples.size();
  warn_of_repeated_tokens(ports, inputs, description.notices);
  if (inputs.shapes_vary() && !inputs.grows) {
    description.notices.warn(WarningCode::kMixedShapes,
                             "the samples differ in shape, so the figures mix them and include the "
                             "engine's re-planning",
                             "for one shape's time, give samples of that shape only");
  }
  return inputs;
}

void OpenModel::describe_inputs(const InputSet& inputs, Description& description) const {
  description.sample_count = inputs.samples.size();
  for (const HeldTensor& tensor : inputs.samples.front()) {
    const std::size_t i = description.inputs.size();
    description.inputs.push_back({interface_.inputs[i].name, tensor->type, tensor->shape,
                                  inputs.origins[i].source, inputs.origins[i].detail,
                                  inputs.origins[i].assumed});
  }
  warn_of_data_dependence(interface_.input_ports(), inputs, interface_.role_finder->steered(),
                          description.notices);
}

Setup OpenModel::set_up(InputSet inputs) const {
  return {*runner_, workload_, interface_, std::move(inputs), shapes_.reshape_from};
}

CompileTarget OpenModel::compile_target(BackendSpec backend) const {
  return nnlap::compile_target(*runner_, std::move(backend), [this] {
    request_.observer->on_progress("compiling", std::nullopt);
  });
}

void OpenModel::report_compilation(const std::optional<Compilation>& compilation) const {
  if (compilation) request_.observer->on_compiled(compilation->time);
}

// From a worker of its own, so that the first run that is measured is still a first run.
std::vector<Shape> OpenModel::first_output_shapes(const Plan& plan, InputSet inputs) const {
  request_.observer->on_progress("preparing", std::nullopt);
  const Setup setup = set_up(std::move(inputs));
  std::vector<Shape> shapes;
  try {
    for (const HeldTensor& output : setup.open(plan, "finding the shapes").first_outputs())
      shapes.push_back(output->shape);
  } catch (const Error& error) {
    throw explain_failure(error, setup, true);
  }
  return shapes;
}

}  // namespace nnlap
