#if __has_include(<openvino/c/openvino.h>)

#include "device/engine/openvino/loaded_model.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/format.h"

namespace nnlap::openvino {
namespace {

constexpr const char* kThreads = "INFERENCE_NUM_THREADS";

Properties properties_of(const Segment& segment) {
  const BackendSpec& backend = segment.backend;
  Properties properties = backend.settings;
  properties.emplace("PERFORMANCE_HINT", "LATENCY");
  if (backend.variant.starts_with("gpu"))
    properties.emplace(kPrecision, name_of(backend.precision.value_or(ElementType::kF32)));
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

}  // namespace

bool is_virtual(const BackendSpec& backend) {
  return backend.variant == "auto" || backend.variant == "hetero" || backend.variant == "multi";
}

// Left alone, OpenVINO computes f32 as bf16 or f16 where it can, pins its threads, and uses only
// one thread of each core. No other engine does, so all three are turned off.
Properties cpu_properties(const BackendSpec& backend) {
  return {{kThreads, std::to_string(backend.thread_count())},
          {kPrecision, std::string(name_of(backend.precision.value_or(ElementType::kF32)))},
          {"ENABLE_CPU_PINNING", "NO"},
          {"ENABLE_HYPER_THREADING", "YES"}};
}

LoadedModel::LoadedModel(const Api& api, const ov_core_t* core, Segment segment,
                         std::function<void(std::string_view)> on_compiled)
    : api_(&api),
      core_(core),
      on_compiled_(std::move(on_compiled)),
      segment_(std::move(segment)),
      properties_(properties_of(segment_)) {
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
}

template <typename Count, typename PortAt>
std::vector<std::string> LoadedModel::port_names(Count count_ports, PortAt port_at) const {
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

std::vector<std::string> LoadedModel::input_names() const {
  return port_names(api_->ov_model_inputs_size, api_->ov_model_const_input_by_index);
}

std::vector<std::string> LoadedModel::output_names() const {
  return port_names(api_->ov_model_outputs_size, api_->ov_model_const_output_by_index);
}

void LoadedModel::compile(Properties defaults) {
  properties_.merge(defaults);
  Properties values = properties_;
  if (!segment_.profile_folder.empty()) values["PERF_COUNT"] = "YES";
  std::vector<ov_property_t> properties;
  properties.reserve(values.size());
  for (const auto& [key, value] : values) properties.push_back({key.c_str(), value.c_str()});
  compiled_ = api_->make(api_->ov_compiled_model_free, api_->ov_core_compile_model_props, core_,
                         model_.get(), uppercase(segment_.backend.variant).c_str(),
                         properties.size(), properties.data());
  if (is_virtual(segment_.backend)) on_compiled_(property("EXECUTION_DEVICES"));
  hides_errors_ =
      segment_.backend.variant == "cpu" ? property(kThreads) == "1" : is_virtual(segment_.backend);
  model_ = {};  // An application would not keep it either.
}

Handle<ov_infer_request_t> LoadedModel::make_request() const {
  return api_->make(api_->ov_infer_request_free, api_->ov_compiled_model_create_infer_request,
                    compiled_.get());
}

void LoadedModel::infer_with_errors(ov_infer_request_t* request) const {
  if (!hides_errors_) {
    api_->check(api_->ov_infer_request_infer(request));
    return;
  }
  api_->check(api_->ov_infer_request_start_async(request));
  api_->check(api_->ov_infer_request_wait(request));
}

std::string LoadedModel::property(const char* key) const {
  char* value = nullptr;
  api_->check(api_->ov_compiled_model_get_property(compiled_.get(), key, &value));
  return api_->take(value);
}

EffectiveSettings LoadedModel::settings() const {
  const BackendSpec& backend = segment_.backend;
  EffectiveSettings settings{.threads = backend.thread_count(), .native = properties_};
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

}  // namespace nnlap::openvino

#endif
