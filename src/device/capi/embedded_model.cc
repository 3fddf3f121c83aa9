#include "device/capi/embedded_model.h"

#include "core/base/error.h"
#include "core/cutting/assemble.h"
#include "core/model/read.h"
#include "core/system/device_info.h"
#include "device/engine/table.h"

namespace nnlap {
namespace {

BackendSpec home_backend(std::span<const EngineFacts> engines, const Model& model) {
  for (const EngineFacts& engine : engines) {
    if (engine.installed && std::ranges::count(engine.home_formats, name_of(model.format)) != 0)
      return {engine.name};
  }
  return {model.format == ModelFormat::kOnnx ? "ort" : "litert"};
}

// Fills in the backend's defaults, and settles the format in which its engine gets the model.
void fit_to_engine(Segment& segment, std::span<const EngineFacts> engines, const Model& model,
                   const Signature& signature) {
  const EngineFacts& engine = find_engine(engines, segment.backend.engine);
  segment.backend = with_defaults(segment.backend, engine, clusters_of(allowed_cpus()));
  const std::string format = format_for(engine, model, signature);
  if (!engine.opens(format)) {
    throw usage_error("{} does not open a model in {} format", engine.name, format)
        .with_hint(engine.opens("vmfb") ? "libnnlap does not compile: give it a .vmfb" : "");
  }
  if (format != segment.format && !segment.cut)
    segment = whole_cut(model, signature, segment.backend);
  segment.format = format;
}

void require_port(std::size_t index, std::size_t count, std::string_view noun) {
  if (index >= count) throw usage_error("there is no {} {}: the model has {}", noun, index, count);
}

}  // namespace

EmbeddedModel::EmbeddedModel(const std::string& path, const std::string& signature_name,
                             const std::string& backend) {
  const Model model = read_model(path);
  const Signature& signature = model.signature(signature_name);
  const std::vector<EngineFacts> engines = describe_engines();
  inputs_ = signature.inputs;
  outputs_ = signature.outputs;
  Segment segment =
      whole_segment(model, signature,
                    backend.empty() ? home_backend(engines, model) : parse_backend_spec(backend));
  fit_to_engine(segment, engines, model, signature);
  segment.shapes_change = !std::ranges::all_of(inputs_, &TensorSpec::has_fixed_shape);
  start(Plan::of_one(std::move(segment)));
}

EmbeddedModel::EmbeddedModel(const std::string& path, const PlanFile& file) {
  const Model model = read_model(path);
  PlanSubject actual = file.subject;
  actual.model = path;
  actual.hash = model.hash();
  require_same_subject(file.subject, actual);
  const Signature& signature = model.signature(file.subject.signature);
  if (signature.inputs.size() != actual.inputs.size())
    throw usage_error("the plan does not list the model's inputs");

  inputs_ = signature.inputs;
  outputs_ = signature.outputs;
  std::vector<Shape> shapes;
  for (TensorSpec& input : inputs_) {
    const Shape& shape = shapes.emplace_back(actual.inputs[shapes.size()].second);
    if (!input.admits(shape))
      throw usage_error("the plan gives input '{}' shape {}, but it takes {}", input.name,
                        format_shape(shape), input.shape_text());
    input.shape = shape;
  }

  const Placement& placement = file.placement;
  Plan plan =
      placement.is_whole()
          ? Plan::of_one(whole_segment(model, signature, placement.segments.front().backend))
          : assemble(CutGraph(model, signature, shapes, placement.tensors), placement);
  const std::vector<EngineFacts> engines = describe_engines();
  for (Segment& segment : plan.segments) fit_to_engine(segment, engines, model, signature);

  const DeviceInfo device = describe_device(allowed_cpus());
  warning_ = device_mismatch(file.device, {device.cpu, device.architecture, device.cpus.size()});
  start(std::move(plan));
  for (const EngineIdentity& engine : engines_->identities()) {
    if (engine.adapter && engine.adapter->software)
      warning_ = engine.adapter->name + " is a software adapter, not a GPU";
  }
}

void EmbeddedModel::start(Plan plan) {
  InputShapes shapes;
  for (const TensorSpec& input : inputs_)
    shapes.push_back(input.has_fixed_shape() ? input.shape : std::nullopt);
  session_ = engines_.emplace(std::move(plan)).load(allowed_cpus());
  session_->prepare(shapes);
  is_set_.resize(inputs_.size());
  fetched_.resize(outputs_.size());
}

template <typename Body>
void EmbeddedModel::ask_engine(const Body& body) {
  if (has_failed_)
    throw engine_error("the engine has failed before, so the session can only be closed");
  has_failed_ = true;
  body();
  has_failed_ = false;
}

const TensorSpec& EmbeddedModel::input(std::size_t index) const {
  require_port(index, inputs_.size(), "input");
  return inputs_[index];
}

void EmbeddedModel::set_input(std::size_t index, const TensorView& tensor) {
  const TensorSpec& spec = input(index);
  if (tensor.type != spec.type || !spec.admits(tensor.shape) ||
      std::ranges::any_of(tensor.shape, [](std::int64_t size) { return size < 0; })) {
    throw usage_error("input '{}' takes {} {}, not {} {}", spec.name, name_of(spec.type),
                      spec.shape_text(), name_of(tensor.type), format_shape(tensor.shape));
  }
  if (size_of(tensor.type) == 0)
    throw usage_error("input '{}' is of a type that libnnlap cannot exchange", spec.name);
  if (const std::size_t size = byte_size(tensor.type, tensor.shape); size != tensor.bytes.size())
    throw usage_error("input '{}' takes {} bytes, not {}", spec.name, size, tensor.bytes.size());
  has_outputs_ = false;
  ask_engine([&] { session_->set_input(index, tensor); });
  is_set_[index] = true;
}

void EmbeddedModel::run() {
  if (const auto unset = std::ranges::find(is_set_, false); unset != is_set_.end())
    throw usage_error("input '{}' has not been set", inputs_[unset - is_set_.begin()].name);
  std::ranges::fill(fetched_, std::nullopt);
  ask_engine([&] { session_->run(); });
  has_outputs_ = true;
}

const TensorView& EmbeddedModel::output(std::size_t index) {
  require_port(index, outputs_.size(), "output");
  if (!has_outputs_) throw usage_error("there has been no run since the inputs were set");
  ask_engine([&] {
    if (!fetched_[index]) fetched_[index] = session_->output(index);
  });
  return *fetched_[index];
}

}  // namespace nnlap
