#include "study/run.h"

#include <algorithm>

#include "base/interrupt.h"
#include "base/text.h"
#include "study/backend_choice.h"
#include "study/failure.h"
#include "study/measurement.h"
#include "study/subject.h"

namespace nnlap {
namespace {

// A package's own test data stands in only where the user has said nothing about the tensors.
void use_package_data(const Manifest& package, RunRequest& request) {
  const bool untouched = request.inputs.values.empty() && request.inputs.feeds.empty() &&
                         request.model.shapes.empty() && request.model.dimensions.empty() &&
                         request.later_shapes.empty() && request.model.signature.empty();
  if (!untouched || !package.test_inputs) return;
  request.inputs.values = {"@" + package.test_inputs->string()};
  if (package.test_outputs && request.outputs.expected.empty() && request.outputs.check) {
    request.outputs.expected = {"@" + package.test_outputs->string()};
  }
}

// A module's functions are peers, unlike a model's signatures, of which the first is the main one.
void report_other_signatures(const Workload& workload, Notices& notices) {
  const std::vector<Signature>& signatures = workload.parts.front().model.signatures;
  if (signatures.size() == 1) return;
  std::vector<std::string> names(signatures.size());
  std::ranges::transform(signatures, names.begin(), &Signature::name);
  if (is_opaque(workload)) {
    throw usage_error("{}: the module has several functions: {}", workload.path, join(names))
        .with_hint("choose one with --signature NAME");
  }
  notices.note(
      fmt::format("the first signature was run; --signature chooses among {}", join(names)));
}

class RunStudy {
 public:
  explicit RunStudy(RunRequest request) : request_(std::move(request)), runner_(request_.runner) {
    if (request_.backend) validate_backend(runner_, *request_.backend);
    workload_ = open_workload(request_.model.path, request_.model.signature,
                              compile_target(request_.backend.value_or(BackendSpec{})));
    if (request_.model.signature.empty()) report_other_signatures(workload_, blank_.notices);
    if (workload_.package) use_package_data(*workload_.package, request_);
    interface_ = interface_of(workload_);
    read_shape_settings();

    blank_.model = {workload_.path, workload_.hash(), workload_.format,
                    workload_.parts.front().signature.name};
    blank_.seed = request_.inputs.seed;
    blank_.reshaped = request_.reshape;
    blank_.device = runner_.device();
    blank_.backend.spec = choose_backend(runner_, request_.backend, workload_, blank_.notices);
  }

  std::vector<Result> run() {
    std::vector<Result> results;
    for (const ShapeSetting& setting : settings_) {
      Result& result = results.emplace_back(blank_);
      try {
        measure_setting(setting, result);
      } catch (const Interrupted&) {
        result.status = Status::kInterrupted;
        break;
      } catch (const Error& error) {
        if (error.fault() == Fault::kUsage && results.size() == 1) throw;
        result.fail(error.with_context(
            fmt::format("{} on {}", workload_.path, blank_.backend.spec.name())));
      }
    }
    return results;
  }

 private:
  CompileTarget compile_target(BackendSpec backend) const {
    return {runner_.device(), std::move(backend),
            [this] { request_.progress("compiling", std::nullopt); }};
  }

  void read_shape_settings() {
    const ModelRequest& model = request_.model;
    const Ports ports = interface_.input_ports();
    const bool two_stages = !request_.later_shapes.empty();
    settings_ = parse_shape_settings(two_stages ? request_.later_shapes : model.shapes,
                                     model.dimensions, ports);
    if (request_.reshape) reshape_from_.emplace(ports.size());
    if (two_stages) {
      const auto earlier = parse_shape_settings(model.shapes, {}, ports);
      if (earlier.size() > 1)
        throw usage_error("with --reshape SHAPE, list the shapes there and not in --shape");
      for (const auto& [input, shape] : earlier.front().shapes) {
        reshape_from_->at(input) = shape;
        for (ShapeSetting& setting : settings_) setting.shapes.emplace(input, shape);
      }
    }
    if (settings_.size() > 1 && !(request_.outputs.dumps.empty() && request_.input_dumps.empty())) {
      throw usage_error(
          "tensors can be saved for one shape only, since each would overwrite the last");
    }
  }

  void measure_setting(const ShapeSetting& setting, Result& result) {
    const Dumper input_dumper(request_.input_dumps, interface_.input_ports());
    const InputSource source(interface_, request_.inputs, setting, result.notices);
    InputSet inputs = source.make();
    describe_inputs(inputs, result);
    OutputUses uses{{request_.outputs, interface_.outputs, inputs, result.notices},
                    {request_.outputs.dumps, interface_.output_ports()}};

    const Plan& plan = load_plan(result);
    if (source.may_grow()) inputs = source.make(first_output_shapes(plan, std::move(inputs)));
    result.sample_count = inputs.samples.size();
    for (std::size_t i = 0; i < inputs.samples.size(); ++i)
      input_dumper.write(i, i == 0, inputs.samples[i]);
    if (inputs.shapes_vary() && !inputs.grows) {
      result.notices.warn(WarningCode::kMixedShapes,
                          "the samples differ in shape, so the figures mix them and include the "
                          "engine's re-planning",
                          "for one shape's time, give samples of that shape only");
    }
    measure(Setup(runner_, workload_, interface_, std::move(inputs), reshape_from_), plan, request_,
            uses, result);
  }

  void describe_inputs(const InputSet& inputs, Result& result) const {
    for (const HeldTensor& tensor : inputs.samples.front()) {
      const std::size_t i = result.inputs.size();
      result.inputs.push_back({interface_.inputs[i].name, tensor->type, tensor->shape,
                               inputs.origins[i].source, inputs.origins[i].detail});
    }
  }

  // Made after the user's tensors are read, so that a mistake in them does not wait for a compiler.
  const Plan& load_plan(Result& result) {
    const BackendSpec& backend = blank_.backend.spec;
    if (!loaded_) {
      loaded_ = make_plan(workload_, find_engine(runner_, backend.engine), compile_target(backend),
                          plan_notices_);
    }
    for (const std::string& note : plan_notices_.notes) result.notices.note(note);
    if (const auto& compilation = loaded_->compilation) {
      result.backend.compiler = {compilation->compiler_version, compilation->cached};
      result.phases.push_back({Phase::kCompile, compilation->time});
    }
    return loaded_->plan;
  }

  // From a worker of its own, so that the first run that is measured is still a first run.
  std::vector<Shape> first_output_shapes(const Plan& plan, InputSet inputs) {
    request_.progress("preparing", std::nullopt);
    const Setup setup(runner_, workload_, interface_, std::move(inputs), reshape_from_);
    std::vector<Shape> shapes;
    try {
      for (const HeldTensor& output : setup.open(plan).first_outputs())
        shapes.push_back(output->shape);
    } catch (const Error& error) {
      throw explain_failure(error, setup, true);
    }
    return shapes;
  }

  RunRequest request_;
  Runner runner_;
  Workload workload_;
  Interface interface_;
  std::vector<ShapeSetting> settings_;
  std::optional<InputShapes> reshape_from_;
  std::optional<LoadedPlan> loaded_;
  Notices plan_notices_;
  Result blank_;  // What every setting's result starts from.
};

}  // namespace

std::vector<Result> run_study(RunRequest request) { return RunStudy(std::move(request)).run(); }

}  // namespace nnlap
