#include "device/engine/openvino/engine.h"

#include "core/base/error.h"

#if __has_include(<openvino/c/openvino.h>)

#include <algorithm>
#include <functional>

#include "core/base/text.h"
#include "core/model/format.h"
#include "device/engine/openvino/api.h"
#include "device/engine/openvino/counters.h"
#include "device/engine/port_order.h"

namespace nnlap::openvino {
namespace {

using enum ElementType;
constexpr auto kTypes = std::to_array<TypeCode>({
    {kBool, BOOLEAN},
    {kBF16, BF16},
    {kF16, F16},
    {kF32, F32},
    {kF64, F64},
    {kI8, I8},
    {kI16, I16},
    {kI32, I32},
    {kI64, I64},
    {kU8, U8},
    {kU16, U16},
    {kU32, U32},
    {kU64, U64},
});

constexpr const char* kThreads = "INFERENCE_NUM_THREADS";
constexpr const char* kPrecision = "INFERENCE_PRECISION_HINT";

using Properties = std::map<std::string, std::string>;

// Left alone, OpenVINO computes f32 as bf16 or f16 where it can, pins its threads, and uses only
// one thread of each core. No other engine does, so all three are turned off.
Properties cpu_properties(const BackendSpec& backend) {
  return {{kThreads, std::to_string(backend.thread_count())},
          {kPrecision, std::string(name_of(backend.precision.value_or(kF32)))},
          {"ENABLE_CPU_PINNING", "NO"},
          {"ENABLE_HYPER_THREADING", "YES"}};
}

// A virtual device passes the work on to other devices.
bool is_virtual(const BackendSpec& backend) {
  return backend.variant == "auto" || backend.variant == "hetero" || backend.variant == "multi";
}

Properties properties_of(const Segment& segment) {
  const BackendSpec& backend = segment.backend;
  Properties properties = backend.settings;
  properties.emplace("PERFORMANCE_HINT", "LATENCY");
  if (backend.variant.starts_with("gpu"))
    properties.emplace(kPrecision, name_of(backend.precision.value_or(kF32)));
  if (is_virtual(backend)) properties.emplace("EXECUTION_MODE_HINT", "ACCURACY");
  // Otherwise the CPU makes the first runs, while the device that was chosen still compiles.
  if (backend.variant == "auto") properties.emplace("ENABLE_STARTUP_FALLBACK", "NO");
  if (backend.variant != "cpu") return properties;
  properties.merge(cpu_properties(backend));
  // OpenVINO's threads come late to one model's arena from another's, so all models are given one
  // arena, of every CPU.
  if (segment.fills_device && backend.thread_count() > 1)
    properties.emplace("EXCLUSIVE_ASYNC_REQUESTS", "YES");
  return properties;
}

// OpenVINO only reads the dimensions.
ov_shape_t borrow(const Shape& shape) {
  return {std::ssize(shape), const_cast<std::int64_t*>(shape.data())};
}

class OpenVinoSession final : public Session {
 public:
  // `on_compiled` gets the devices that it was compiled for.
  OpenVinoSession(const Api& api, const ov_core_t* core, Segment segment,
                  std::function<void(std::string_view)> on_compiled)
      : api_(&api),
        core_(core),
        on_compiled_(std::move(on_compiled)),
        segment_(std::move(segment)),
        inputs_(segment_.inputs.size()) {
    if (!segment_.first_graph) {
      throw engine_error("OpenVINO runs only a model's first graph, not signature '{}'",
                         segment_.signature);
    }
    // Only an IR's weights are named so. Left to find them, OpenVINO would go on without.
    const bool has_bin =
        segment_.format == name_of(ModelFormat::kOpenvinoIr) && !segment_.side_files.empty();
    const char* const weights = has_bin ? segment_.side_files.front().c_str() : nullptr;
    model_ =
        api.make(api.ov_model_free, api.ov_core_read_model, core, segment_.path.c_str(), weights);
    input_slots_ = match_ports(
        segment_.inputs, port_names(api.ov_model_inputs_size, api.ov_model_const_input_by_index));
    output_slots_ = match_ports(segment_.outputs, port_names(api.ov_model_outputs_size,
                                                             api.ov_model_const_output_by_index));
  }

  void prepare(const InputShapes& shapes) override {
    if (!segment_.shapes_change) reshape(shapes);
    auto values = properties_of(segment_);
    if (!segment_.profile_folder.empty()) values["PERF_COUNT"] = "YES";
    std::vector<ov_property_t> properties;
    properties.reserve(values.size());
    for (const auto& [key, value] : values) properties.push_back({key.c_str(), value.c_str()});
    compiled_ = api_->make(api_->ov_compiled_model_free, api_->ov_core_compile_model_props, core_,
                           model_.get(), uppercase(segment_.backend.variant).c_str(),
                           properties.size(), properties.data());
    if (is_virtual(segment_.backend)) on_compiled_(property("EXECUTION_DEVICES"));
    model_ = {};  // An application would not keep it either.
    request_ = api_->make(api_->ov_infer_request_free, api_->ov_compiled_model_create_infer_request,
                          compiled_.get());
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    std::optional<Tensor>& held = inputs_[index];
    if (held && !held->assign(tensor) && tensor.type != kString) return;
    if (!held) held.emplace(tensor);
    api_->check(api_->ov_infer_request_set_input_tensor_by_index(
        request_.get(), input_slots_[index], wrap(*held).get()));
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    const TensorSpec& spec = segment_.inputs[index];
    api_->check(api_->ov_infer_request_set_input_tensor_by_index(
        request_.get(), input_slots_[index], wrap(spec.type, *spec.shape, memory).get()));
    return true;
  }

  // Binding fails where OpenVINO sees another shape or type for the output than the spec has.
  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    const TensorSpec& spec = segment_.outputs[index];
    return api_->ov_infer_request_set_output_tensor_by_index(
               request_.get(), output_slots_[index], wrap(spec.type, *spec.shape, memory).get()) ==
           OK;
  }

  void run() override {
    ++runs_;
    api_->check(api_->ov_infer_request_infer(request_.get()));
  }

  TensorView output(std::size_t index) override {
    const Api& api = *api_;
    const auto tensor =
        api.make(api.ov_tensor_free, api.ov_infer_request_get_output_tensor_by_index,
                 request_.get(), output_slots_[index]);
    ov_element_type_e code{};
    api.check(api.ov_tensor_get_element_type(tensor.get(), &code));
    const ElementType type = type_of_code(kTypes, code);
    if (type == kOther) {
      throw engine_error("OpenVINO's C API cannot hand over output '{}', of type {}",
                         segment_.outputs[index].name, name_of(segment_.outputs[index].type));
    }
    ov_shape_t dimensions{};
    // The C API has no way to give a scalar's shape, and refuses.
    if (const auto status = api.ov_tensor_get_shape(tensor.get(), &dimensions);
        status != INVALID_C_PARAM)
      api.check(status);
    const Shape shape(dimensions.dims, dimensions.dims + dimensions.rank);
    api.ov_shape_free(&dimensions);

    void* data = nullptr;  // The request keeps it alive.
    api.check(api.ov_tensor_data(tensor.get(), &data));
    return {type, shape, {static_cast<const std::byte*>(data), byte_size(type, shape)}};
  }

  EffectiveSettings settings() override {
    const BackendSpec& backend = segment_.backend;
    EffectiveSettings settings{.threads = backend.thread_count(),
                               .native = properties_of(segment_)};
    if (backend.variant != "cpu") {
      settings.details["EXECUTION_DEVICES"] = property("EXECUTION_DEVICES");
      if (!is_virtual(backend)) settings.float_type = element_type_named(property(kPrecision));
      return settings;
    }
    settings.threads = static_cast<int>(parse_integer(property(kThreads)).value_or(0));
    settings.float_type = element_type_named(property(kPrecision));
    for (const char* key : {"NUM_STREAMS", "PERFORMANCE_HINT", "ENABLE_CPU_PINNING"}) {
      settings.details[key] = property(key);
    }
    return settings;
  }

  void start_profile() override { after_warmup_ = read_counters(*api_, request_.get(), runs_); }

  KernelProfile finish_profile() override {
    return profile_between(after_warmup_, read_counters(*api_, request_.get(), runs_));
  }

 private:
  template <typename Count, typename PortAt>
  std::vector<std::string> port_names(Count count_ports, PortAt port_at) const {
    std::size_t count = 0;
    api_->check(count_ports(model_.get(), &count));
    std::vector<std::string> names(count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto port = api_->make(api_->ov_output_const_port_free, port_at, model_.get(), i);
      char* name = nullptr;
      if (api_->ov_port_get_any_name(port.get(), &name) == OK) names[i] = api_->take(name);
    }
    return names;
  }

  void reshape(const InputShapes& shapes) {
    std::vector<std::size_t> slots;
    std::vector<ov_partial_shape_t> wanted;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      const auto& shape = shapes[i];
      if (!shape || shape->empty() || segment_.inputs[i].has_fixed_shape()) continue;
      if (element_count(*shape) == 0) continue;  // The C API cannot fix a size at 0.
      slots.push_back(input_slots_[i]);
      api_->check(api_->ov_partial_shape_create_static(std::ssize(*shape), shape->data(),
                                                       &wanted.emplace_back()));
    }
    if (slots.empty()) return;
    const ov_status_e status = api_->ov_model_reshape_by_port_indexes(model_.get(), slots.data(),
                                                                      wanted.data(), slots.size());
    for (ov_partial_shape_t& shape : wanted) api_->ov_partial_shape_free(&shape);
    api_->check(status);
  }

  Handle<ov_tensor_t> wrap(ElementType type, const Shape& shape,
                           std::span<std::byte> memory) const {
    return api_->make(api_->ov_tensor_free, api_->ov_tensor_create_from_host_ptr,
                      static_cast<ov_element_type_e>(*code_of_type(kTypes, type)), borrow(shape),
                      memory.data());
  }

  Handle<ov_tensor_t> wrap(const Tensor& tensor) const {
    const TensorView& view = tensor.view();
    if (view.type != kString) return wrap(view.type, view.shape, tensor.bytes());
    const auto views = view.strings();
    const std::vector<std::string> terminated(views.begin(), views.end());
    std::vector<const char*> pointers(terminated.size());
    std::ranges::transform(terminated, pointers.begin(), &std::string::c_str);
    return api_->make(api_->ov_tensor_free, api_->ov_tensor_create_from_string_array,
                      pointers.data(), pointers.size(), borrow(view.shape));
  }

  std::string property(const char* key) const {
    char* value = nullptr;
    api_->check(api_->ov_compiled_model_get_property(compiled_.get(), key, &value));
    return api_->take(value);
  }

  const Api* api_;
  const ov_core_t* core_;
  std::function<void(std::string_view)> on_compiled_;
  Segment segment_;
  std::vector<std::optional<Tensor>> inputs_;
  std::vector<std::size_t> input_slots_;  // OpenVINO's position for each of our ports.
  std::vector<std::size_t> output_slots_;
  std::int64_t runs_ = 0;
  Counters after_warmup_;
  Handle<ov_model_t> model_;
  Handle<ov_compiled_model_t> compiled_;
  Handle<ov_infer_request_t> request_;
};

class OpenVinoEngine final : public Engine {
 public:
  OpenVinoEngine(BackendSpec spec, const std::string& file)
      : spec_(std::move(spec)),
        api_{SharedLibrary(file)},
        core_(api_.make(api_.ov_core_free, api_.ov_core_create)) {
    if (is_virtual(spec_)) {
      if (spec_.precision.value_or(kF32) != kF32 || spec_.settings.contains(kPrecision) ||
          spec_.settings.contains("EXECUTION_MODE_HINT")) {
        throw engine_error(
            "{} does not tell the precision that it ends up with, so it keeps the model's own",
            spec_.name())
            .with_hint("name the device itself, as in openvino:gpu");
      }
      for (const auto& [key, value] : cpu_properties(spec_))
        api_.check(api_.ov_core_set_property(core_.get(), "CPU", key.c_str(), value.c_str()));
    } else if (spec_.variant != "cpu") {
      find_adapter(uppercase(spec_.variant));
    }
  }

  std::vector<std::string> variants() const override {
    ov_available_devices_t devices{};
    api_.check(api_.ov_core_get_available_devices(core_.get(), &devices));
    std::vector<std::string> names(devices.size);
    std::ranges::transform(std::span(devices.devices, devices.size), names.begin(), lowercase);
    api_.ov_available_devices_free(&devices);
    return names;
  }

  EngineIdentity identity() const override {
    ov_version_t version{};
    api_.check(api_.ov_get_openvino_version(&version));
    const std::string build = version.buildNumber;  // The release, then a dash and its commit.
    api_.ov_version_free(&version);
    return {build.substr(0, build.find('-')), api_.library.path(), adapter_};
  }

  std::unique_ptr<Session> load(const Segment& segment) override {
    return std::make_unique<OpenVinoSession>(
        api_, core_.get(), segment, [this](std::string_view devices) {
          for (const std::string_view device : tokens(devices, " ,()")) {
            if (device != "CPU") find_adapter(std::string(device));
          }
        });
  }

 private:
  void find_adapter(const std::string& device) {
    char* name = nullptr;
    if (api_.ov_core_get_property(core_.get(), device.c_str(), "FULL_DEVICE_NAME", &name) != OK) {
      throw usage_error("openvino has no variant named '{}'", spec_.variant)
          .with_hint(fmt::format("here it has {}, auto and hetero", join(variants())));
    }
    adapter_ = {api_.take(name)};
  }

  BackendSpec spec_;
  Api api_;
  Handle<ov_core_t> core_;
  std::optional<Adapter> adapter_;
};

}  // namespace

std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file) {
  return std::make_unique<OpenVinoEngine>(spec, file);
}

}  // namespace nnlap::openvino

#else

std::unique_ptr<nnlap::Engine> nnlap::openvino::open(const BackendSpec& /*spec*/,
                                                     const std::string& /*file*/) {
  throw engine_error("this nnlap was built without OpenVINO's header")
      .with_hint("`pip install openvino`, then build nnlap again");
}

#endif
