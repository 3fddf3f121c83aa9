#include "device/capi/embedded_model.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/cutting/assemble.h"
#include "core/cutting/gathering.h"
#include "core/model/optional_inputs.h"
#include "core/model/read.h"
#include "core/plan/litert_interpreter.h"
#include "core/system/device_info.h"
#include "device/engine/table.h"

namespace nnlap {
namespace {

BackendSpec home_backend(std::span<const EngineFacts> engines, const Model& model) {
  for (const EngineFacts& engine : engines) {
    // LiteRT stands in for onert, which is an optional extra.
    if ((engine.installed || engine.name != "onert") &&
        std::ranges::count(engine.home_formats, name_of(model.format)) != 0)
      return {engine.name};
  }
  return {kLiteRt};
}

// For LiteRT, where no variant is named.
bool needs_interpreter(BackendSpec spec, const Model& model) {
  if (has_interpreter_settings(spec) || std::ranges::any_of(model.values, &Value::variable))
    return true;
  spec.variant = kLiteRtKernels.front();
  return !spec.library.empty() &&
         std::ranges::count(open_engine(spec)->variants(), kInterpreterVariant) != 0;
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
  BackendSpec spec = backend.empty() ? home_backend(engines, model) : parse_backend_spec(backend);
  const bool is_ours_to_choose = spec.engine == kLiteRt && spec.variant.empty();
  if (is_ours_to_choose && needs_interpreter(spec, model)) spec.variant = kInterpreterVariant;
  Segment segment = whole_segment(model, signature, spec);
  fit_to_engine(segment, engines, model, signature);
  segment.shapes_change = !std::ranges::all_of(inputs_, &TensorSpec::has_fixed_shape);
  if (is_ours_to_choose && has_interpreter_twin(segment.backend)) {
    Segment twin = segment;
    twin.backend = interpreter_twin(segment.backend);
    stand_by_ = {std::move(twin)};
  }
  with_stand_by([&] {
    if (!is_started_) start(Plan::of_one(segment));
  });
}

EmbeddedModel::EmbeddedModel(const std::string& path, const PlanFile& file) {
  Model model = read_model(path);
  PlanSubject actual = file.subject;
  actual.model = path;
  actual.hash = model.hash();
  require_same_subject(file.subject, actual);
  Signature signature = model.signature(file.subject.signature);
  take_optional_inputs(model, signature, input_names(file.subject));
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
  start(std::move(plan),
        placement.streams > 1 ? placement.streams : placement.streams_to_fill_pipeline());
  for (const EngineIdentity& engine : engines_->identities()) {
    if (engine.adapter && engine.adapter->software)
      warning_ = engine.adapter->name + " is a software adapter, not a GPU";
  }
}

// Fills in the backend's defaults, and settles the format in which its engine gets the model.
void EmbeddedModel::fit_to_engine(Segment& segment, std::span<const EngineFacts> engines,
                                  const Model& model, const Signature& signature) {
  const EngineFacts& engine = find_engine(engines, segment.backend.engine);
  segment.backend = with_defaults(segment.backend, engine, clusters_of(allowed_cpus()));
  const std::string format = format_for(engine, model, signature);
  if (!engine.opens(format)) {
    throw usage_error("{} does not open a model in {} format", engine.name, format)
        .with_hint(engine.opens("vmfb") ? "libnnlap does not compile: give it a .vmfb" : "");
  }
  if (would_keep_default(engine, model, signature) && !segment.cut)
    segment = whole_cut(model, signature, segment.backend);
  const bool rewritten = std::exchange(segment.format, format) != format;
  if (segment.cut) return;
  if (rewritten) {
    segment.path = scratch_.path() / fmt::format("model{}", traits_named(format).extension);
    replace_file(segment.path, traits_of(model.format).rewrite->convert(model.file.bytes()));
  } else if (must_gather(model, engine, segment.backend)) {
    gather(model, scratch_.path(), segment);
  }
}

void EmbeddedModel::start(Plan plan, int slots) {
  InputShapes shapes;
  for (const TensorSpec& input : inputs_)
    shapes.push_back(input.has_fixed_shape() ? input.shape : std::nullopt);
  session_.reset();
  if (const PlanEngines& engines = engines_.emplace(std::move(plan)); engines.is_pipeline()) {
    slots_ = engines.load_pipeline(allowed_cpus(), slots);
    slots_.front()->prepare(shapes);
  } else {
    session_ = engines.load(allowed_cpus());
    session_->prepare(shapes);
  }
  is_set_.resize(inputs_.size());
  fetched_.resize(outputs_.size());
  is_started_ = true;
}

void EmbeddedModel::with_stand_by(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& cause) {
    std::optional<StandBy> stand_by = std::exchange(stand_by_, std::nullopt);
    if (!stand_by || !is_compiled_model_failure(cause)) throw;
    try {
      Segment& twin = stand_by->segment;
      if (!twin.side_files.empty()) gather(read_model(twin.path), scratch_.path(), twin);
      start(Plan::of_one(std::move(twin)));
      for (const auto& [index, tensor] : stand_by->inputs)
        session_->set_input(index, tensor.view());
      body();
    } catch (const Error& second) {
      throw Error(cause.fault(), fmt::format("{}; and {}", cause.message(), second.message()),
                  second.hint());
    }
  }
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
  if (spec.bound && !std::ranges::equal(tensor.shape, *spec.bound, std::less_equal())) {
    throw usage_error("input '{}' takes up to {}, not {}", spec.name, format_shape(*spec.bound),
                      format_shape(tensor.shape));
  }
  if (size_of(tensor.type) == 0)
    throw usage_error("input '{}' is of a type that libnnlap cannot exchange", spec.name);
  if (const std::size_t size = byte_size(tensor.type, tensor.shape); size != tensor.bytes.size())
    throw usage_error("input '{}' takes {} bytes, not {}", spec.name, size, tensor.bytes.size());
  has_outputs_ = false;
  ask_engine([&] {
    if (session_ && submitted_ == received_) {
      give_input(index, tensor);
      held_inputs_.erase(index);
    } else if (const auto [held, added] = held_inputs_.try_emplace(index, tensor); !added) {
      held->second.assign(tensor);
    }
  });
  is_set_[index] = true;
}

void EmbeddedModel::give_input(std::size_t index, const TensorView& tensor) {
  session_->set_input(index, tensor);
  if (stand_by_) stand_by_->inputs.insert_or_assign(index, Tensor(tensor));
}

void EmbeddedModel::run() {
  if (submitted_ != received_)
    throw usage_error("a submission is in flight").with_hint("receive it first");
  submit();
  receive();
}

void EmbeddedModel::submit() {
  if (const auto unset = std::ranges::find(is_set_, false); unset != is_set_.end())
    throw usage_error("input '{}' has not been set", inputs_[unset - is_set_.begin()].name);
  if (submitted_ - received_ == depth())
    throw usage_error("the session's depth of {} is in flight", depth())
        .with_hint("receive one first");
  has_outputs_ = false;
  ask_engine([&] {
    if (session_) {
      for (const auto& [index, tensor] : std::exchange(held_inputs_, {}))
        give_input(index, tensor.view());
      return;
    }
    PipelineSlot& slot = *slots_[submitted_ % slots_.size()];
    for (const auto& [index, tensor] : held_inputs_) slot.set_input(index, tensor.view());
    slot.submit();
    // In its first run an engine may change the environment, which the caller may be about to read.
    if (submitted_ == 0) slot.await();
  });
  ++submitted_;
}

void EmbeddedModel::receive() {
  if (submitted_ == received_ && !has_failed_) throw usage_error("nothing has been submitted");
  ask_engine([&] {
    ++received_;
    std::ranges::fill(fetched_, std::nullopt);
    if (session_) {
      run_session();
    } else {
      latest_slot().await();
    }
  });
  has_outputs_ = true;
}

void EmbeddedModel::run_session() {
  with_stand_by([&] {
    std::ranges::fill(fetched_, std::nullopt);
    session_->run();
    // A later move would take back outputs that the application holds.
    for (std::size_t i = 0; stand_by_ && i < outputs_.size(); ++i)
      fetched_[i] = session_->output(i);
  });
  if (stand_by_ && --stand_by_->runs_left == 0) stand_by_.reset();
}

const TensorView& EmbeddedModel::output(std::size_t index) {
  require_port(index, outputs_.size(), "output");
  if (!has_outputs_) throw usage_error("there has been no run since the inputs were set");
  ask_engine([&] {
    if (!fetched_[index]) fetched_[index] = (session_ ? *session_ : latest_slot()).output(index);
  });
  return *fetched_[index];
}

}  // namespace nnlap
