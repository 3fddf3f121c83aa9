#include "host/compat/one_quantization.h"

#include "core/base/atomic_file.h"
#include "core/base/mapped_file.h"
#include "core/base/text.h"
#include "core/model/tflite/from_circle.h"
#include "host/compat/measuring.h"
#include "host/files/clashes.h"
#include "host/inputs/input_source.h"
#include "host/variants/maker.h"
#include "host/workload/subject.h"

namespace nnlap::compat {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMostMinmaxRuns = 64;

Workload as_tflite(const RunRequest& request, const Workload& workload) {
  const Model& model = workload.parts.front().model;
  if (workload.parts.size() > 1 ||
      (model.format != ModelFormat::kTflite && model.format != ModelFormat::kCircle))
    throw usage_error("it takes one .tflite or .circle model");
  RunRequest bare = request;
  bare.model.path = model.file.path();
  if (model.format == ModelFormat::kCircle) {
    bare.model.path = workload.scratch->path() / "to_quantize.tflite";
    replace_file(bare.model.path, tflite::from_circle(model.file.bytes()));
  }
  return open_model(bare);
}

}  // namespace

std::optional<OneQuantization> OneQuantization::take(Flags& flags) {
  OneQuantization asked;
  asked.type_ = flags.take({"quantize"}).value_or("");
  asked.path_ = flags.take({"qpath"}).value_or("");
  asked.minmax_runs_ = flags.take_integer("minmax_runs", 0).value_or(0);
  if (asked.type_.empty()) {
    if (asked.path_.empty() && asked.minmax_runs_ == 0) return std::nullopt;
    throw BadFlag(usage_error("--qpath and --minmax_runs need --quantize"));
  }
  if (asked.type_ != "uint8" && asked.type_ != "int8_wo") {
    throw BadFlag(usage_error("--quantize {} cannot be honoured", asked.type_)
                      .with_hint("LiteRT's quantiser can stand in for uint8 and int8_wo"));
  }
  if (!asked.path_.empty() && extension_of(asked.path_) != ".tflite")
    throw BadFlag(usage_error("--qpath must end in .tflite, which is the format that is written"));
  return asked;
}

fs::path OneQuantization::destination(const Workload& workload) const {
  if (!path_.empty()) return path_;
  const fs::path source = workload.path;
  const std::string ending = is_static() ? "_quantized_q8.tflite" : "_quantized_q8wo.tflite";
  if (is_directory(source)) return source / (canonical(source).filename().string() + ending);
  return source.parent_path() / (source.stem().string() + ending);
}

std::vector<std::vector<HeldTensor>> OneQuantization::calibration(
    const RunRequest& request, const Interface& interface) const {
  const bool is_loaded = !request.inputs.values.empty();
  if (is_static() && !is_loaded && minmax_runs_ == 0) {
    throw BadFlag(usage_error("--quantize uint8 needs inputs to calibrate on")
                      .with_hint("give --load, or --minmax_runs for generated ones"));
  }
  if (is_static() && !is_loaded)
    warn("it is calibrated on generated inputs, so it is good only for timing; see `nnlap tune`");
  const ShapeSetting setting =
      expand_sweeps(request.model.shapes, {}, interface.input_ports()).front();
  InputRequest inputs = request.inputs;
  inputs.one_sample = true;
  std::vector<std::vector<HeldTensor>> samples;
  const std::int64_t count =
      is_loaded ? 1 : std::clamp<std::int64_t>(minmax_runs_, 1, kMostMinmaxRuns);
  for (Notices unheard; std::ssize(samples) < count; ++inputs.seed)
    samples.push_back(InputSource(interface, inputs, setting, {}, unheard).make().samples.front());
  return samples;
}

fs::path OneQuantization::write(const RunRequest& request, const Workload& workload,
                                Footprint footprint) const {
  const Workload source = in_context("--quantize", [&] { return as_tflite(request, workload); });
  const Interface interface = interface_of(source);
  const auto samples = calibration(request, interface);
  VariantMaker maker(source, interface, std::vector<std::optional<Shape>>(interface.inputs.size()),
                     samples, describe_device({}));
  const std::vector<Recipe> recipes = maker.recipes(request.runner.timeout);
  const auto recipe =
      std::ranges::find(recipes, is_static() ? "int8" : "int8-dynamic", &Recipe::name);
  if (recipe == recipes.end())
    throw usage_error("--quantize: the model has no float weights, or is partly quantised already");
  const MappedFile made(maker.make(*recipe, {}, request.runner.timeout).path);

  fs::path path = destination(workload);
  // No model is ever replaced, but the same command may be run again.
  if (!is_regular_file(path) || !std::ranges::equal(MappedFile(path).bytes(), made.bytes())) {
    footprint.writes("--qpath", path, Content::kData);
    refuse_clashes(footprint);
    replace_file(path, as_text(made.bytes()));
  }
  note(fmt::format("{} is measured: {}, with float inputs and outputs", path.string(),
                   recipe->words));
  return path;
}

}  // namespace nnlap::compat
