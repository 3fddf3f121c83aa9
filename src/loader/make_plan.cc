#include "loader/make_plan.h"

#include <algorithm>

#include "base/atomic_file.h"
#include "base/error.h"
#include "base/text.h"
#include "model/read.h"
#include "model/tflite/from_circle.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

bool opens(const EngineFacts& engine, std::string_view format) {
  return std::ranges::count(engine.formats, format) != 0;
}

// onert has dropped this custom operator, and crashes on it.
bool is_outdated(const Part& circle) {
  return std::ranges::count(circle.model.operators_under(circle.signature.subgraph),
                            tflite::kCustomBatchMatMul, &Operator::type) != 0;
}

// onert connects models only in the order in which they are listed, and would apply a configuration
// behind our back. Other packages run on it a model at a time.
bool suits_onerts_executor(const Workload& workload) {
  const auto is_forward = [](const Link& link) { return link.from.segment < link.to.segment; };
  return workload.package && workload.parts.size() > 1 && workload.package->config.empty() &&
         std::ranges::all_of(workload.wiring.links, is_forward);
}

Segment segment_of(const Part& part, const BackendSpec& backend) {
  const Signature& signature = part.signature;
  return {.path = fs::absolute(part.model.file.path()),
          .format = std::string(name_of(part.model.format)),
          .signature = signature.name,
          .first_graph = signature.subgraph == 0,
          .inputs = signature.inputs,
          .outputs = signature.outputs,
          .backend = backend,
          .operator_count = part.model.subgraphs.empty()
                                ? 0
                                : part.model.subgraphs[signature.subgraph].operators.size()};
}

class PlanMaker {
 public:
  PlanMaker(const Workload& workload, const EngineFacts& engine, const CompileTarget& target,
            Notices& notices)
      : workload_(&workload), engine_(&engine), target_(&target), notices_(&notices) {
    loaded_.compilation = workload.compilation;
  }

  LoadedPlan make() && {
    const Workload& workload = *workload_;
    if (opens(*engine_, "nnpackage") && suits_onerts_executor(workload)) {
      loaded_.plan.segments.push_back({.path = absolute(workload.package->root),
                                       .format = "nnpackage",
                                       .inputs = workload.inputs(),
                                       .outputs = workload.outputs(),
                                       .backend = target_->backend});
      loaded_.plan.wiring =
          Wiring::straight(workload.wiring.inputs.size(), workload.wiring.outputs.size());
      return std::move(loaded_);
    }
    for (const Part& part : workload.parts) loaded_.plan.segments.push_back(adapt(part));
    loaded_.plan.wiring = workload.wiring;
    if (!workload.wiring.links.empty()) {
      notices_->note(
          "the time includes copying each tensor from one of the package's models to the next");
    }
    return std::move(loaded_);
  }

 private:
  Segment adapt(const Part& part) {
    Segment segment = segment_of(part, target_->backend);
    if (part.model.format == ModelFormat::kCircle &&
        (!opens(*engine_, "circle") || is_outdated(part))) {
      rewrite(part.model, segment);
    }
    if (!opens(*engine_, segment.format)) {
      compile(part.model.format == ModelFormat::kCircle ? read_model(segment.path) : part.model,
              segment);
    } else if (segment.format != "onnx" && !segment.path.ends_with("." + segment.format)) {
      // Some engines tell the format by the name. A link would part ONNX from its weights files.
      const fs::path link = scratch_file(segment.format);
      if (!exists(link)) fs::create_symlink(segment.path, link);
      segment.path = link;
    }
    return segment;
  }

  fs::path scratch_file(std::string_view format) const {
    return workload_->scratch->path() / fmt::format("{}.{}", loaded_.plan.segments.size(), format);
  }

  void rewrite(const Model& circle, Segment& segment) const {
    segment.format = "tflite";
    segment.path = scratch_file(segment.format);
    try {
      replace_file(segment.path, tflite::from_circle(circle.file.bytes()));
    } catch (const Error& error) {
      throw error
          .with_context(fmt::format("{} cannot run on {}", circle.file.path(), engine_->name))
          .with_hint("run it on onert, with -b onert");
    }
    notices_->note("the circle model was rewritten as .tflite");
  }

  void compile(const Model& model, Segment& segment) {
    Compilation compilation = compile_model(model, *target_);
    const Model module = read_model(compilation.module);
    const auto& functions = module.signatures;
    auto function = std::ranges::find(functions, segment.signature, &Signature::name);
    if (function == functions.end() && segment.first_graph) function = functions.begin();
    if (function == functions.end() || function->inputs.size() != segment.inputs.size() ||
        function->outputs.size() != segment.outputs.size()) {
      throw engine_error("IREE's module has no function with the model's inputs and outputs");
    }
    if (!std::ranges::all_of(segment.inputs, &TensorSpec::has_fixed_shape)) {
      notices_->note(
          "IREE compiled the model with its dimensions free; with fixed ones it may be faster");
    }
    segment.path = compilation.module;
    segment.format = "vmfb";
    segment.signature = function->name;
    if (loaded_.compilation) {
      compilation.time += loaded_.compilation->time;
      compilation.cached &= loaded_.compilation->cached;
    }
    loaded_.compilation = std::move(compilation);
  }

  const Workload* workload_;
  const EngineFacts* engine_;
  const CompileTarget* target_;
  Notices* notices_;
  LoadedPlan loaded_;
};

}  // namespace

bool can_take(const EngineFacts& engine, const Workload& workload) {
  return opens(engine, "vmfb") || std::ranges::all_of(workload.parts, [&](const Part& part) {
           const ModelFormat format = part.model.format;
           return opens(engine, name_of(format)) ||
                  (format == ModelFormat::kCircle && opens(engine, "tflite"));
         });
}

LoadedPlan make_plan(const Workload& workload, const EngineFacts& engine,
                     const CompileTarget& target, Notices& notices) {
  return PlanMaker(workload, engine, target, notices).make();
}

}  // namespace nnlap
