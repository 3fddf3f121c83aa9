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
#include "device/engine/ort/device_run.h"
#include "device/engine/ort/f16_kernels.h"
#include "device/engine/ort/operator_libraries.h"
#include "device/engine/ort/profile.h"
#include "device/engine/ort/providers.h"
#include "device/engine/ort/values.h"

namespace nnlap::ort {
namespace {

// The one setting that is not a session configuration entry.
constexpr std::string_view kOptimization = "optimization";

int optimization_level(std::string_view name) {
  constexpr auto kLevels = std::to_array<std::pair<std::string_view, int>>(
      {{"none", 0}, {"basic", 1}, {"extended", 2}, {"all", 99}});
  for (const auto& [known, level] : kLevels) {
    if (known == name) return level;
  }
  throw usage_error("set.optimization must be none, basic, extended or all, not '{}'", name);
}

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

std::map<std::string, std::string> entries_of(const Segment& segment) {
  std::map<std::string, std::string> entries = segment.backend.settings;
  std::erase_if(
      entries, [&](const auto& entry) { return is_provider_option(segment.backend, entry.first); });
  // Otherwise its pool spins for tens of milliseconds after each run.
  if (segment.has_neighbours) entries.emplace("session.force_spinning_stop", "1");
  // XNNPACK has a pool of its own, whose cores the session's would take by spinning.
  if (segment.backend.variant == "xnnpack") entries.emplace("session.intra_op.allow_spinning", "0");
  return entries;
}

class OrtSession final : public Session {
 public:
  // From `bytes` if there are any, and otherwise from the segment's path.
  OrtSession(const Api& api, Environment* environment, const Provider* provider,
             const OperatorLibraries& operators, Segment segment, std::string bytes = {})
      : api_(&api),
        environment_(environment),
        provider_(provider),
        operators_(&operators),
        values_(api),
        segment_(std::move(segment)),
        bytes_(std::move(bytes)) {
    for (const TensorSpec& spec : segment_.inputs) input_names_.push_back(spec.name.c_str());
    for (const TensorSpec& spec : segment_.outputs) output_names_.push_back(spec.name.c_str());
    inputs_.resize(input_names_.size());
    input_values_.resize(input_names_.size());
    output_values_.resize(output_names_.size());
    output_copies_.resize(output_names_.size());
    bound_outputs_.resize(output_names_.size());
  }

  OrtSession(const OrtSession&) = delete;
  OrtSession& operator=(const OrtSession&) = delete;
  ~OrtSession() override {
    const auto turn = take_turn();
    device_run_.reset();
    release_outputs();
    session_ = {};
  }

  void prepare(const InputShapes& shapes) override {
    const auto turn = take_turn();
    const Api& api = *api_;
    const auto options = make_options(segment_.backend.thread_count());
    if (!segment_.profile_folder.empty()) {
      api.check(api.EnableProfiling(options.get(), (segment_.profile_folder + "/ort").c_str()));
    }
    if (!segment_.shapes_change) {
      for (const auto& [name, size] : settled_dimensions(segment_.inputs, shapes)) {
        api.check(api.AddFreeDimensionOverrideByName(options.get(), name.c_str(), size));
      }
    }
    if (provider_ != nullptr) provider_->add_to(options.get());
    create_session(options.get());
    if (provider_ != nullptr) require_work_taken(provider_->delegation(session_.get()));
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    Input& input = inputs_[index];
    const bool moved = !input.tensor || input.tensor->assign(tensor);
    if (!input.tensor) input.tensor.emplace(tensor);
    if (segment_.inputs[index].sequence) {
      input.value = values_.as_sequence(*input.tensor);
    } else if (moved || tensor.type == ElementType::kString) {
      input.value = values_.as_tensor(*input.tensor);
    }
    input_values_[index] = input.value.get();
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    const TensorSpec& spec = segment_.inputs[index];
    if (spec.sequence) return false;
    inputs_[index].value = values_.wrap(spec.type, *spec.shape, memory);
    input_values_[index] = inputs_[index].value.get();
    return true;
  }

  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    const TensorSpec& spec = segment_.outputs[index];
    bound_outputs_[index] = values_.wrap(spec.type, *spec.shape, memory);
    output_values_[index] = bound_outputs_[index].get();
    return true;
  }

  // Outputs that are not bound come from the session's arena, which hands the same memory out
  // again.
  void run() override {
    const auto turn = take_turn();
    ++runs_;
    release_outputs();
    api_->check(api_->Run(session_.get(), nullptr, input_names_.data(), input_values_.data(),
                          input_values_.size(), output_names_.data(), output_names_.size(),
                          output_values_.data()));
  }

  TensorView output(std::size_t index) override {
    // A map is computed, but cannot be handed over.
    const ElementType type = segment_.outputs[index].type;
    if (kind_of(type) == ElementKind::kOpaque) return {.shape = {0}};
    return values_.read(output_values_[index], type, output_copies_[index]);
  }

  EffectiveSettings settings() override {
    const int threads = segment_.backend.thread_count();
    std::map<std::string, std::string> native = entries_of(segment_);
    native.insert(
        {{"intra_op_num_threads", std::to_string(threads)}, {"inter_op_num_threads", "1"}});
    const auto level = native.extract(std::string(kOptimization));
    native["graph_optimization_level"] =
        std::to_string(optimization_level(level ? level.mapped() : "all"));
    EffectiveSettings settings{
        .threads = threads, .loads_in_prepare = true, .native = std::move(native)};
    if (const auto& libraries = segment_.backend.operator_libraries; !libraries.empty())
      settings.native["custom_ops_libraries"] = join(libraries, ":");
    if (provider_ == nullptr) {
      if (widens_f16()) settings.float_type = ElementType::kF32;
      return settings;
    }
    settings.float_type = lowered_type(segment_.backend.variant, provider_->options());
    settings.delegation = provider_->delegation(session_.get());
    for (const auto& [key, value] : provider_->options())
      settings.native["provider." + key] = value;
    return settings;
  }

  std::vector<Legs*> legs() override {
    if (provider_ == nullptr || !provider_->has_device() || !passes_only_tensors())
      return {nullptr};
    device_run_ = make_device_run(*api_, provider_->calls(), environment_, session_.get(),
                                  {input_names_, input_values_, output_names_, output_values_});
    return {device_run_.get()};
  }

  // ONNX Runtime's profiler runs from the start.
  void start_profile() override { warmup_runs_ = runs_; }

  KernelProfile finish_profile() override {
    void* allocator = nullptr;
    char* file = nullptr;
    api_->check(api_->GetAllocatorWithDefaultOptions(&allocator));
    api_->check(api_->SessionEndProfiling(session_.get(), allocator, &file));
    const std::string path = file;
    api_->check(api_->AllocatorFree(allocator, file));
    KernelProfile profile = read_profile(path, warmup_runs_);
    if (provider_ != nullptr && provider_->adapter())
      merge_accelerated(profile, segment_.backend.variant);
    return profile;
  }

 private:
  struct Input {
    std::optional<Tensor> tensor;
    Handle<Value> value;
  };

  std::unique_lock<std::mutex> take_turn() const {
    return provider_ != nullptr ? provider_->take_turn() : std::unique_lock<std::mutex>();
  }

  Handle<SessionOptions> make_options(int threads) const {
    const Api& api = *api_;
    auto options = api.make(api.ReleaseSessionOptions, api.CreateSessionOptions);
    api.check(api.SetIntraOpNumThreads(options.get(), threads));
    api.check(api.SetInterOpNumThreads(options.get(), 1));
    for (const auto& [key, value] : entries_of(segment_)) {
      api.check(key == kOptimization
                    ? api.SetSessionGraphOptimizationLevel(options.get(), optimization_level(value))
                    : api.AddSessionConfigEntry(options.get(), key.c_str(), value.c_str()));
    }
    operators_->add_to(api, options.get());
    return options;
  }

  // Found when it is first asked, which is outside every timed phase.
  bool widens_f16() {
    if (!widens_f16_) {
      widens_f16_ = !segment_.f16_probe.empty() &&
                    casts_to_f32(*api_, environment_, make_options(1).get(), segment_.f16_probe);
    }
    return *widens_f16_;
  }

  // Only then can a run be repeated in the device's memory, whose places go by the session's
  // inputs.
  bool passes_only_tensors() const {
    std::size_t count = 0;
    api_->check(api_->SessionGetInputCount(session_.get(), &count));
    const auto is_tensor = [&](const Value* value) { return values_.is_tensor(value); };
    return count == input_values_.size() && std::ranges::all_of(input_values_, is_tensor) &&
           std::ranges::all_of(output_values_, is_tensor);
  }

  void create_session(SessionOptions* options) {
    const Api& api = *api_;
    if (bytes_.empty()) {
      session_ = api.make(api.ReleaseSession, api.CreateSession, environment_,
                          segment_.path.c_str(), options);
      return;
    }
    const std::string bytes = std::move(bytes_);
    api.check(
        api.AddSessionConfigEntry(options, "session.model_external_initializers_file_folder_path",
                                  std::filesystem::path(segment_.path).parent_path().c_str()));
    session_ = api.make(api.ReleaseSession, api.CreateSessionFromArray, environment_, bytes.data(),
                        bytes.size(), options);
  }

  void release_outputs() {
    for (std::size_t i = 0; i < output_values_.size(); ++i) {
      if (!bound_outputs_[i]) api_->ReleaseValue(std::exchange(output_values_[i], nullptr));
    }
  }

  const Api* api_;
  Environment* environment_;
  const Provider* provider_;  // Null for the CPU's.
  const OperatorLibraries* operators_;
  Values values_;
  Segment segment_;
  std::string bytes_;  // Until it is prepared.
  std::optional<bool> widens_f16_;
  Handle<InferenceSession> session_;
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
    if (!are_linked(segment.path, segment.side_files))
      return std::make_unique<OrtSession>(api_, environment_.get(), provider_.get(), operators_,
                                          segment);
    const Model model = read_model(segment.path);
    return load_message(segment, model, std::string(as_text(model.file.bytes())));
  }

  std::unique_ptr<Session> load_cut(const Segment& segment, const Model& model) override {
    return load_message(segment, model, onnx::cut_in_place(model, segment));
  }

 private:
  // The session looks for weight files in the folder of the segment's path.
  std::unique_ptr<Session> load_message(Segment segment, const Model& model, std::string message) {
    if (has_linked_weights(model)) {
      onnx::Relocated relocated = onnx::with_links_followed(model, message);
      message = std::move(relocated.message);
      segment.path = relocated.folder / std::filesystem::path(segment.path).filename();
    }
    return std::make_unique<OrtSession>(api_, environment_.get(), provider_.get(), operators_,
                                        std::move(segment), std::move(message));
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
