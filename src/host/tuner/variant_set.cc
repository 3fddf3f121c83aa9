#include "host/tuner/variant_set.h"

#include "core/base/text.h"
#include "host/accuracy/assessor.h"
#include "host/candidates/compared_models.h"
#include "host/inputs/counterparts.h"
#include "host/inputs/given_samples.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

struct SampleQuota {
  std::size_t samples = 0;
  std::size_t bytes = 0;
};

// Ranges settle within a few dozen samples, and the rest narrow the accuracy's interval.
constexpr std::size_t kOneInEveryCalibrates = 4;
constexpr SampleQuota kCalibrationQuota{64, std::size_t{256} << 20U};
// Each variant holds its own copy of the timed samples.
constexpr SampleQuota kTimingQuota{32, std::size_t{32} << 20U};

// The first of `indices`, as far as the quota goes; at least one.
std::vector<Tensors> read_first(const Dataset& dataset, std::span<const std::size_t> indices,
                                SampleQuota quota) {
  std::vector<Tensors> samples;
  std::size_t bytes = 0;
  for (const std::size_t index : indices) {
    if (samples.size() == quota.samples || bytes > quota.bytes) break;
    for (const HeldTensor& tensor : samples.emplace_back(dataset.at(index)))
      bytes += tensor->bytes.size();
  }
  return samples;
}

std::vector<std::optional<Shape>> shapes_in_common(const InputSet& inputs) {
  const std::vector<Shape> first = inputs.first_shapes();
  std::vector<std::optional<Shape>> shapes(first.begin(), first.end());
  for (const Tensors& sample : inputs.samples) {
    for (std::size_t i = 0; i < sample.size(); ++i) {
      if (sample[i]->shape != first[i]) shapes[i].reset();
    }
  }
  return shapes;
}

std::int64_t bytes_of_model(const fs::path& path) {
  std::uintmax_t bytes = fs::file_size(path);
  for (const fs::path& weights : weight_files_of(path)) bytes += fs::file_size(weights);
  return static_cast<std::int64_t>(bytes);
}

bool has_same_types(std::span<const TensorSpec> ours, std::span<const TensorSpec> theirs) {
  return std::ranges::is_permutation(ours, theirs, {}, &TensorSpec::type, &TensorSpec::type);
}

}  // namespace

VariantSet::VariantSet(Runner& runner, const RunRequest& request)
    : runner_(&runner), request_(&request) {
  Variant& first = variants_.emplace_back();
  OpenModel& model = first.model.emplace(runner, request, std::nullopt);
  refuse_shape_sweep(model);
  first.blank = model.description();
  InputSet inputs = model.make_inputs(model.settings().front(), first.blank);
  std::vector<std::optional<Shape>> fixed_shapes = shapes_in_common(inputs);
  divide_samples(inputs);
  std::erase_if(first.blank.notices.notes,
                [](const std::string& note) { return note.ends_with(kHeldSamplesWords); });
  maker_.emplace(model.workload(), model.interface(), std::move(fixed_shapes), calibration_,
                 runner.device());
  first.blank.sample_count = inputs.samples.size();
  first.setup.emplace(model.set_up(std::move(inputs)));
  first.record = {.name = "original", .bytes = bytes_of_model(request.model.path)};
}

void VariantSet::divide_samples(InputSet& inputs) {
  if (!inputs.dataset || inputs.dataset->size() < 2) {
    calibration_ = inputs.samples;
    return;
  }
  judged_ = assessment_order(inputs.dataset->size());
  const std::size_t share = std::max<std::size_t>(1, judged_.size() / kOneInEveryCalibrates);
  calibration_ = read_first(*inputs.dataset, std::span(judged_).first(share), kCalibrationQuota);
  judged_.erase(judged_.begin(), judged_.begin() + std::ssize(calibration_));
  std::vector<Tensors> timed = read_first(*inputs.dataset, judged_, kTimingQuota);
  // A plan goes by the shapes of the first sample, and must run the user's samples as they are.
  if (inputs.shapes_vary()) timed.front() = inputs.samples.front();
  inputs.samples = std::move(timed);
  inputs.given_samples = inputs.samples.size();
}

Variant& VariantSet::make(const Recipe& recipe, std::span<const OperatorError> in_float,
                          Nanoseconds limit) {
  Variant& variant = variants_.emplace_back(
      Variant{.record = {.name = recipe.name, .recipe = recipe.words}, .recipe = recipe});
  for (const OperatorError& op : in_float) {
    variant.in_float.push_back(op.index);
    variant.record.kept_in_float.push_back(op.name);
  }
  if (!in_float.empty()) variant.record.name += fmt::format(" ({} in float)", in_float.size());
  try {
    MadeVariant made = maker_->make(recipe, variant.in_float, limit);
    variant.recipe_json = std::move(made.recipe_json);
    variant.record.cached = made.cached;
    open(variant, made.path);
  } catch (const Error& error) {
    variant.record.error = on_one_line(error.message());
    return variant;
  }
  Variant& twin = *std::ranges::find(variants_, variant.blank.model.hash,
                                     [](const Variant& any) { return any.blank.model.hash; });
  if (&twin != &variant) variants_.pop_back();
  return twin;
}

void VariantSet::open(Variant& variant, const fs::path& path) {
  const Setup& source = *original().setup;
  RunRequest request = *request_;
  // The samples give the shapes, and a fixed dimension has lost its name.
  request.model = {.path = path, .signature = request.model.signature};
  OpenModel& model = variant.model.emplace(*runner_, std::move(request), std::nullopt);
  model.set_compiled_model_refusal(source.workload->compiled_model_refusal);
  std::optional<InputSet> inputs =
      adopt_inputs(model.interface(), *source.interface, source.inputs);
  if (!inputs || !find_counterparts(source.interface->outputs, model.interface().outputs))
    throw engine_error("its inputs or outputs no longer match the original's");
  variant.changes_ports = !has_same_types(model.interface().inputs, source.interface->inputs) ||
                          !has_same_types(model.interface().outputs, source.interface->outputs);
  variant.record.bytes = bytes_of_model(path);
  const Setup& setup = variant.setup.emplace(model.set_up(*std::move(inputs)));
  variant.blank = model.description();
  model.describe_inputs(setup.inputs, variant.blank);
  variant.blank.notices = original().blank.notices;
}

}  // namespace nnlap
