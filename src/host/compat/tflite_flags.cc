#include "host/compat/tflite_flags.h"

#include "core/plan/litert_interpreter.h"
#include "host/compat/measuring.h"

namespace nnlap::compat {
namespace {

// The tool's other flags. Each list has spaces between its names.
constexpr std::string_view kSwitchesThatMustBeOff =
    "allow_fp16 disable_delegate_clustering dry_run enable_builtin_cast_constant_cache "
    "enable_platform_tracing export_model_runtime_info list_signatures print_postinvoke_state "
    "print_preinvoke_state release_dynamic_tensors use_coreml use_hexagon use_nnapi use_ynnpack";
constexpr std::string_view kNumbersThatMustBeZero =
    "first_delegate_node_index max_delegated_partitions min_nodes_per_partition "
    "optimize_memory_for_large_tensors use_dynamic_tensors_for_large_tensors xnnpack_runtime_flags";
constexpr std::string_view kFlagsThatMustBeEmpty =
    "delegate_serialize_dir delegate_serialize_token input_layer_value_range output_proto_filepath "
    "result_file_path stable_delegate_settings_file";
// These change nothing that is timed, or belong to a switch that must be off. nnlap's peak of
// memory is the kernel's own, and its profile keeps every event.
constexpr std::string_view kFlagsWithoutEffect =
    "alloc_type_display_length allow_dynamic_profiling_buffer_increase benchmark_name "
    "coreml_version disable_nnapi_cpu gpu_wait_type hexagon_lib_path hexagon_profiling "
    "max_profiling_buffer_entries memory_footprint_check_interval_ms "
    "model_runtime_info_output_file nnapi_accelerator_name nnapi_allow_dynamic_dimensions "
    "nnapi_allow_fp16 nnapi_execution_preference nnapi_execution_priority "
    "nnapi_support_library_path nnapi_use_burst_mode output_prefix tensor_name_display_length "
    "tensor_type_display_length ynnpack_consistent_arithmetic ynnpack_fast_math "
    "ynnpack_no_excess_precision ynnpack_static_shape";

[[noreturn]] void refuse_tflite_flag(std::string_view name) {
  throw BadFlag(usage_error("nnlap cannot honour --{}", name)
                    .with_hint("docs/drop-in.md lists the flags that it takes"));
}

void read_gpu_flags(Flags& flags, BackendSpec& backend) {
  const bool half = flags.take_switch("gpu_precision_loss_allowed").value_or(true);
  const bool quantised = flags.take_switch("gpu_experimental_enable_quant").value_or(true);
  const bool sustained = flags.take_switch("gpu_inference_for_sustained_speed").value_or(false);
  const bool loops = flags.take_integer("gpu_invoke_loop_times", -1).value_or(-1) > 1;
  const auto interface = flags.take({"gpu_backend"});
  if (!flags.take_switch("use_gpu").value_or(false)) return;
  if (!quantised) refuse_tflite_flag("gpu_experimental_enable_quant=false");
  if (sustained) refuse_tflite_flag("gpu_inference_for_sustained_speed");
  if (loops) refuse_tflite_flag("gpu_invoke_loop_times");
  if (interface && interface != "cl" && interface != "gl")
    throw BadFlag(usage_error("--gpu_backend must be cl or gl, not '{}'", *interface));
  backend = {.engine = kLiteRt, .variant = "gpu", .threads = backend.threads};
  if (half) backend.precision = ElementType::kF16;
  if (interface) backend.settings["backend"] = interface == "cl" ? "1" : "3";
}

// The options are KEY:VALUE;KEY:VALUE.
void read_external_delegate(Flags& flags, BackendSpec& backend) {
  const auto path = flags.take({"external_delegate_path"});
  const std::string options = flags.take({"external_delegate_options"}).value_or("");
  if (!path) return;
  if (backend.variant == "gpu") refuse_tflite_flag("use_gpu beside an external delegate");
  if (backend.precision) refuse_tflite_flag("xnnpack_force_fp16 beside an external delegate");
  backend = interpreter_twin(backend);
  backend.settings[kDelegatePathKey] = *path;
  for (const std::string_view option : tokens(options, ";")) {
    const std::size_t colon = option.find(':');
    if (colon == std::string_view::npos)
      throw BadFlag(usage_error("--external_delegate_options: '{}' is not KEY:VALUE", option));
    backend.settings[fmt::format("{}{}", kDelegateOptionPrefix, trim(option.substr(0, colon)))] =
        trim(option.substr(colon + 1));
  }
}

}  // namespace

BackendSpec read_tflite_backend(Flags& flags) {
  const bool xnnpack = flags.take_switch("use_xnnpack").value_or(true);
  BackendSpec backend{.engine = kLiteRt, .variant = xnnpack ? "xnnpack" : "builtin"};
  if (const auto threads = flags.take_integer("num_threads", -1); threads > 0)
    backend.threads = parse_backend_spec(fmt::format("litert,threads={}", *threads)).threads;
  if (flags.take_switch("xnnpack_force_fp16").value_or(false))
    backend.precision = ElementType::kF16;
  read_gpu_flags(flags, backend);
  read_external_delegate(flags, backend);
  if (const auto cache = flags.take({"xnnpack_weight_cache_file_path"}); cache && xnnpack) {
    if (is_interpreter(backend))
      refuse_tflite_flag("xnnpack_weight_cache_file_path beside an external delegate");
    if (backend.variant != "gpu") backend.settings[kWeightCacheKey] = *cache;
  }
  return backend;
}

void finish_tflite_flags(Flags& flags) {
  for (const std::string_view name : tokens(kSwitchesThatMustBeOff)) {
    if (flags.take_switch(name).value_or(false)) refuse_tflite_flag(name);
  }
  for (const std::string_view name : tokens(kNumbersThatMustBeZero)) {
    if (flags.take({name}).value_or("0") != "0") refuse_tflite_flag(name);
  }
  for (const std::string_view name : tokens(kFlagsThatMustBeEmpty)) {
    if (flags.take({name})) refuse_tflite_flag(name);
  }
  for (const std::string_view name : tokens(kFlagsWithoutEffect)) flags.take({name});
  if (flags.take({"last_delegate_node_index"}).value_or("2147483647") != "2147483647")
    refuse_tflite_flag("last_delegate_node_index");

  std::vector<std::string> unknown;
  for (const auto& [name, value] : flags.take_starting_with(""))
    unknown.push_back(fmt::format("--{}={}", name, value));
  std::ranges::move(flags.take_words(), std::back_inserter(unknown));
  if (!unknown.empty()) warn("Unconsumed cmdline flags: " + join(unknown, " "));
}

}  // namespace nnlap::compat
