#include "host/workload/make_plan.h"

#include <algorithm>
#include <map>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/cutting/assemble.h"
#include "core/cutting/gathering.h"
#include "core/cutting/sub_model.h"
#include "core/model/onnx/f16_probe.h"
#include "core/model/read.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// onert connects models only in the order in which they are listed, would apply a configuration
// behind our back, and overlooks weight files. Other packages run on it a model at a time.
bool suits_onerts_executor(const Workload& workload) {
  const auto is_forward = [](const Link& link) { return link.from.segment < link.to.segment; };
  const auto is_one_file = [](const Part& part) { return part.model.weight_files.empty(); };
  return workload.package && workload.parts.size() > 1 && workload.package->config.empty() &&
         std::ranges::all_of(workload.parts, is_one_file) &&
         std::ranges::all_of(workload.wiring.links, is_forward);
}

// Behind control flow, a shape may not be the one that the file declares.
bool has_fixed_shapes(const Workload& workload) {
  const auto is_plain = [](const TensorSpec& spec) {
    return spec.has_fixed_shape() && size_of(spec.type) != 0;
  };
  return std::ranges::all_of(workload.parts, [&](const Part& part) {
    const Dataflow dataflow(part.model, part.signature.subgraph);
    return std::ranges::all_of(part.signature.inputs, is_plain) &&
           std::ranges::all_of(part.signature.outputs, is_plain) &&
           std::ranges::none_of(part.model.subgraphs[part.signature.subgraph].outputs,
                                [&](ValueId id) { return dataflow.is_data_shaped(id); });
  });
}

void add_compilation(Compilation compilation, LoadedPlan& loaded) {
  if (loaded.compilation) {
    compilation.time += loaded.compilation->time;
    compilation.cached &= loaded.compilation->cached;
  }
  loaded.compilation = std::move(compilation);
}

// Makes the segment one of the module that IREE compiles from `model`.
Compilation compile_segment(const Model& model, const CompileTarget& target, Segment& segment,
                            Notices& notices) {
  Compilation compilation = compile_model(model, target);
  const Model module = read_model(compilation.module);
  const auto& functions = module.signatures;
  auto function = std::ranges::find(functions, segment.signature, &Signature::name);
  if (function == functions.end() && segment.first_graph) function = functions.begin();
  if (function == functions.end() || function->inputs.size() != segment.inputs.size() ||
      function->outputs.size() != segment.outputs.size()) {
    throw engine_error("IREE's module has no function with the model's inputs and outputs");
  }
  if (!std::ranges::all_of(segment.inputs, &TensorSpec::has_fixed_shape)) {
    notices.note(
        "IREE compiled the model with its dimensions free; with fixed ones it may be faster");
  }
  segment.path = compilation.module;
  segment.format = name_of(module.format);
  segment.signature = function->name;
  segment.cut.reset();
  segment.side_files.clear();
  return compilation;
}

// As compile_segment, for a segment that has a cut of the workload's one model.
Compilation compile_cut(const Workload& workload, const Model& model, const CompileTarget& target,
                        Segment& segment, Notices& notices) {
  const fs::path source =
      workload.scratch->path() / fmt::format("cut{}", traits_named(segment.format).extension);
  replace_file(source, standalone_file(model, segment));
  return compile_segment(read_model(source), target, segment, notices);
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
    if (engine_->opens("nnpackage") && suits_onerts_executor(workload)) {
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
    if (workload.wiring.links.empty()) return std::move(loaded_);
    const bool fixed = has_fixed_shapes(workload);
    for (Link& link : loaded_.plan.wiring.links) link.fixed = fixed;

    notices_->note(
        "the time includes handing each tensor from one of the package's models to the next");
    return std::move(loaded_);
  }

 private:
  Segment adapt(const Part& part) {
    Segment segment = whole_segment(part.model, part.signature, target_->backend);
    segment.f16_probe = onnx::F16Probes(part.model, part.signature).of(segment);
    const bool rewritten = format_for(*engine_, part.model, part.signature) != segment.format;
    if (rewritten) rewrite(part.model, segment);
    if (would_keep_default(*engine_, part.model, part.signature)) {
      cut_defaults_out(part, segment);
      return segment;
    }
    const FormatTraits& traits = traits_named(segment.format);
    if (!engine_->opens(traits.name)) {
      const Model source = rewritten ? read_model(segment.path) : part.model;
      add_compilation(compile_segment(source, *target_, segment, *notices_), loaded_);
    } else if (must_gather(part.model, *engine_, target_->backend)) {
      gather_weights(part.model, segment);
    } else if (segment.side_files.empty() && !segment.path.ends_with(traits.extension)) {
      // Some engines tell the format by the name. A link would part a model from its weight files.
      const fs::path link = scratch_file(traits);
      if (!exists(link)) fs::create_symlink(segment.path, link);
      segment.path = link;
    }
    return segment;
  }

  void cut_defaults_out(Part part, Segment& segment) {
    // A rewritten file has the original's graph.
    part.model.format = traits_named(segment.format).format;
    part.model.file = MappedFile(segment.path);
    segment.cut = whole_cut(part.model, part.signature, target_->backend, {}).cut;
    if (!engine_->opens(segment.format))
      add_compilation(compile_cut(*workload_, part.model, *target_, segment, *notices_), loaded_);
  }

  void gather_weights(const Model& model, Segment& segment) const {
    const std::size_t part = loaded_.plan.segments.size();
    in_context(model.file.path(), [&] {
      gather(model, workload_->scratch->path() / fmt::format("gathered_{}", part), segment);
    });
    notices_->note(
        fmt::format("{} cannot read the model's weight files where they are, so it ran a copy",
                    target_->backend.name()));
  }

  fs::path scratch_file(const FormatTraits& traits) const {
    return workload_->scratch->path() /
           fmt::format("{}{}", loaded_.plan.segments.size(), traits.extension);
  }

  void rewrite(const Model& model, Segment& segment) const {
    const FormatTraits& from = traits_of(model.format);
    const FormatTraits& to = traits_of(from.rewrite->target);
    segment.format = to.name;
    segment.path = scratch_file(to);
    try {
      replace_file(segment.path, from.rewrite->convert(model.file.bytes()));
    } catch (const Error& error) {
      throw error.with_context(fmt::format("{} cannot run on {}", model.file.path(), engine_->name))
          .with_hint(std::string(from.rewrite->hint));
    }
    notices_->note(fmt::format("the {} model was rewritten as {}", from.name, to.extension));
  }

  const Workload* workload_;
  const EngineFacts* engine_;
  const CompileTarget* target_;
  Notices* notices_;
  LoadedPlan loaded_;
};

// As the file is, or rewritten.
bool opens_part(const EngineFacts& engine, const Part& part) {
  const FormatTraits& traits = traits_of(part.model.format);
  return engine.opens(traits.name) ||
         (traits.rewrite != nullptr && engine.opens(name_of(traits.rewrite->target)));
}

}  // namespace

bool opens_uncompiled(const EngineFacts& engine, const Workload& workload) {
  return std::ranges::all_of(workload.parts,
                             [&](const Part& part) { return opens_part(engine, part); });
}

bool can_take(const EngineFacts& engine, const Workload& workload) {
  return std::ranges::all_of(workload.parts, [&](const Part& part) {
    return opens_part(engine, part) ||
           (runs_compiled_modules(engine) &&
            traits_of(part.model.format).importer != MlirImporter::kNone);
  });
}

LoadedPlan make_plan(const Workload& workload, const EngineFacts& engine,
                     const CompileTarget& target, Notices& notices) {
  return PlanMaker(workload, engine, target, notices).make();
}

LoadedPlan fit_cuts(Plan plan, const Workload& workload, std::span<const EngineFacts> engines,
                    CompileTarget target, Notices& notices) {
  const auto& [model, signature] = workload.parts.front();
  const onnx::F16Probes probes(model, signature);
  std::map<const EngineFacts*, std::string> formats;  // Choosing one may read every operator.
  LoadedPlan loaded{std::move(plan)};
  for (Segment& segment : loaded.plan.segments) {
    const EngineFacts& engine = find_engine(engines, segment.backend.engine);
    if (!formats.contains(&engine)) formats[&engine] = format_for(engine, model, signature);
    segment.format = formats[&engine];
    segment.f16_probe = probes.of(segment);
    if (engine.opens(segment.format)) continue;
    target.backend = segment.backend;
    add_compilation(compile_cut(workload, model, target, segment, notices), loaded);
  }
  return loaded;
}

}  // namespace nnlap
