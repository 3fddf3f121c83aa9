#include "device/engine/ort/engine.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/onnx/cut.h"
#include "core/model/onnx/external_data.h"
#include "core/model/read.h"
#include "core/model/weights.h"
#include "device/engine/ort/api.h"
#include "device/engine/ort/decoder.h"
#include "device/engine/ort/device_run.h"
#include "device/engine/ort/loaded_model.h"
#include "device/engine/ort/operator_libraries.h"
#include "device/engine/ort/profile.h"
#include "device/engine/ort/providers.h"
#include "device/engine/ort/values.h"

namespace nnlap::ort {
namespace {

// The size of each named dimension on which all the inputs that use the name agree.
std::map<std::string, std::int64_t> settled_dimensions(std::span<const TensorSpec> inputs,
                                                       const InputShapes& shapes) {
  std::map<std::string, std::int64_t> sizes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& names = inputs[i].dimension_names;
    const auto& shape = shapes[i];
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
      const std::int64_t size = shape ? shape->at(axis) : kFreeDimension;
      const auto [entry, added] = sizes.emplace(names[axis], size);
      if (entry->second != size) entry->second = kFreeDimension;
    }
  }
  std::erase_if(sizes, [](const auto& entry) { return entry.first.empty() || entry.second <= 0; });
  return sizes;
}

class OrtSession final : public Session {
 public:
  explicit OrtSession(LoadedModel model)
      : model_(std::move(model)),
        api_(model_.runtime().api),
        provider_(model_.runtime().provider),
        values_(*api_) {
    for (const TensorSpec& spec : segment().inputs) input_names_.push_back(spec.name.c_str());
    for (const TensorSpec& spec : segment().outputs) output_names_.push_back(spec.name.c_str());
    inputs_.resize(input_names_.size());
    input_values_.resize(input_names_.size());
    output_values_.resize(output_names_.size());
    output_copies_.resize(output_names_.size());
    bound_outputs_.resize(output_names_.size());
  }

  OrtSession(const OrtSession&) = delete;
  OrtSession& operator=(const OrtSession&) = delete;
  ~OrtSession() override {
    const auto turn = model_.runtime().take_turn();
    device_run_.reset();
    release_outputs();
    model_.close();
  }

  void prepare(const InputShapes& shapes) override {
    if (segment().shapes_change) {
      model_.prepare();
    } else {
      model_.prepare(settled_dimensions(segment().inputs, shapes));
    }
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    Input& input = inputs_[index];
    const bool moved = !input.tensor || input.tensor->assign(tensor);
    if (!input.tensor) input.tensor.emplace(tensor);
    if (segment().inputs[index].sequence) {
      input.value = values_.as_sequence(*input.tensor);
    } else if (moved || tensor.type == ElementType::kString) {
      input.value = values_.as_tensor(*input.tensor);
    }
    input_values_[index] = input.value.get();
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    const TensorSpec& spec = segment().inputs[index];
    if (spec.sequence) return false;
    inputs_[index].value = values_.wrap(spec.type, *spec.shape, memory);
    input_values_[index] = inputs_[index].value.get();
    return true;
  }

  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    const TensorSpec& spec = segment().outputs[index];
    bound_outputs_[index] = values_.wrap(spec.type, *spec.shape, memory);
    output_values_[index] = bound_outputs_[index].get();
    return true;
  }

  // Outputs that are not bound come from the session's arena, which hands the same memory out
  // again.
  void run() override {
    const auto turn = model_.runtime().take_turn();
    ++runs_;
    release_outputs();
    api_->check(api_->Run(model_.session(), nullptr, input_names_.data(), input_values_.data(),
                          input_values_.size(), output_names_.data(), output_names_.size(),
                          output_values_.data()));
  }

  TensorView output(std::size_t index) override {
    // A map is computed, but cannot be handed over.
    const ElementType type = segment().outputs[index].type;
    if (kind_of(type) == ElementKind::kOpaque) return {.shape = {0}};
    return values_.read(output_values_[index], type, output_copies_[index]);
  }

  EffectiveSettings settings() override { return model_.settings(); }

  std::vector<Legs*> legs() override {
    if (provider_ == nullptr || !provider_->has_device() || !passes_only_tensors())
      return {nullptr};
    device_run_ =
        make_device_run(*api_, provider_->calls(), model_.runtime().environment, model_.session(),
                        {input_names_, input_values_, output_names_, output_values_});
    return {device_run_.get()};
  }

  // ONNX Runtime's profiler runs from the start.
  void start_profile() override { warmup_runs_ = runs_; }

  KernelProfile finish_profile() override {
    void* allocator = nullptr;
    char* file = nullptr;
    api_->check(api_->GetAllocatorWithDefaultOptions(&allocator));
    api_->check(api_->SessionEndProfiling(model_.session(), allocator, &file));
    const std::string path = file;
    api_->check(api_->AllocatorFree(allocator, file));
    KernelProfile profile = read_profile(path, warmup_runs_);
    if (provider_ != nullptr && provider_->adapter())
      merge_accelerated(profile, segment().backend.variant);
    return profile;
  }

 private:
  struct Input {
    std::optional<Tensor> tensor;
    Handle<Value> value;
  };

  const Segment& segment() const { return model_.segment(); }

  // Only then can a run be repeated in the device's memory, whose places go by the session's
  // inputs.
  bool passes_only_tensors() const {
    std::size_t count = 0;
    api_->check(api_->SessionGetInputCount(model_.session(), &count));
    const auto is_tensor = [&](const Value* value) { return values_.is_tensor(value); };
    return count == input_values_.size() && std::ranges::all_of(input_values_, is_tensor) &&
           std::ranges::all_of(output_values_, is_tensor);
  }

  void release_outputs() {
    for (std::size_t i = 0; i < output_values_.size(); ++i) {
      if (!bound_outputs_[i]) api_->ReleaseValue(std::exchange(output_values_[i], nullptr));
    }
  }

  LoadedModel model_;
  const Api* api_;
  const Provider* provider_;  // Null for the CPU's.
  Values values_;
  std::size_t runs_ = 0;
  std::size_t warmup_runs_ = 0;
  std::vector<Input> inputs_;
  std::vector<std::optional<Tensor>> output_copies_;
  std::vector<Handle<Value>> bound_outputs_;
  // The arrays that Run takes.
  std::vector<const char*> input_names_;
  std::vector<const char*> output_names_;
  std::vector<Value*> input_values_;
  std::vector<Value*> output_values_;

  std::unique_ptr<Legs> device_run_;
};

class OrtEngine final : public Engine {
 public:
  OrtEngine(const BackendSpec& spec, const std::string& file)
      : library_(file), api_(library_), operators_(spec.operator_libraries) {
    constexpr int kWarnings = 2;
    environment_ = api_.make(api_.ReleaseEnv, api_.CreateEnv, kWarnings, "nnlap");
    api_.check(api_.DisableTelemetryEvents(environment_.get()));
    if (spec.variant != "cpu")
      provider_ = std::make_unique<Provider>(library_, api_, environment_.get(), spec);
  }

  EngineIdentity identity() const override {
    return {version_of(library_), library_.path(), provider_ ? provider_->adapter() : std::nullopt};
  }

  std::vector<std::string> variants() const override { return offered_providers(library_); }

  std::unique_ptr<Session> load(const Segment& segment) override {
    return std::make_unique<OrtSession>(load_file(segment));
  }

  std::unique_ptr<Session> load_cut(const Segment& segment, const Model& model) override {
    return std::make_unique<OrtSession>(
        load_message(segment, model, onnx::cut_in_place(model, segment)));
  }

  std::unique_ptr<Decoder> load_decoder(const Segment& segment, const Model& model) override {
    return make_decoder(load_file(segment), onnx::find_decoder_ports(model));
  }

 private:
  Runtime runtime() const { return {&api_, environment_.get(), provider_.get(), &operators_}; }

  LoadedModel load_file(const Segment& segment) const {
    if (!are_linked(segment.path, segment.side_files)) return {runtime(), segment};
    const Model model = read_model(segment.path);
    return load_message(segment, model, std::string(as_text(model.file.bytes())));
  }

  // The session looks for weight files in the folder of the segment's path.
  LoadedModel load_message(Segment segment, const Model& model, std::string message) const {
    if (has_linked_weights(model)) {
      onnx::Relocated relocated = onnx::with_links_followed(model, message);
      message = std::move(relocated.message);
      segment.path = relocated.folder / std::filesystem::path(segment.path).filename();
    }
    return {runtime(), std::move(segment), std::move(message)};
  }

  SharedLibrary library_;
  Api api_;
  OperatorLibraries operators_;
  Handle<Environment> environment_;
  std::unique_ptr<Provider> provider_;
};

}  // namespace

std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file) {
  setenv("ORT_DISABLE_TELEMETRY", "1", 1);  // Read as the library loads.
  return std::make_unique<OrtEngine>(spec, file);
}

}  // namespace nnlap::ort
