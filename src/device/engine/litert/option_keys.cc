#include "device/engine/litert/option_keys.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap::litert {
namespace {

// Each list has spaces between its keys. A key that ends in a dot stands for all that start so.
struct OptionGroup {
  std::string_view name;
  std::string_view switches;
  std::string_view integers;
  std::string_view others;
};

// As of release 2.3. LiteRT has no call that lists them.
constexpr auto kOptionGroups = std::to_array<OptionGroup>({
    {.name = "",
     .switches = "enable_ynnpack hint_fully_delegated_to_single_delegate "
                 "ynnpack_consistent_arithmetic ynnpack_fast_math ynnpack_no_excess_precision "
                 "ynnpack_static_shape",
     .integers = "flags weight_cache_file_descriptor",
     .others = "weight_cache_file_path"},
    {.name = "runtime_options_string",
     .switches = "compress_quantization_zero_points disable_delegate_clustering enable_profiling",
     .integers = "error_reporter_mode",
     .others = "selected_signature_keys"},
    {.name = "gpu_options",
     .switches = "allow_src_quantized_fc_conv_ops benchmark_mode cache_only_compiled_programs "
                 "convert_weights_on_gpu disable_shader_optimization "
                 "enable_constant_tensors_sharing enable_infinite_float_capping "
                 "external_tensors_mode hint_fully_delegated_to_single_delegate "
                 "hint_waiting_for_completion madvise_original_shared_tensors "
                 "prefer_texture_weights serialize_external_tensors serialize_program_cache "
                 "wait_for_weights_conversion_complete",
     .integers = "backend buffer_storage_type kernel_batch_size "
                 "num_steps_of_command_buffer_preparations num_threads_to_compile "
                 "num_threads_to_upload priority program_cache_fd wait_type weight_cache_fd",
     .others = "buffer_storage_tensor_patterns external_tensor_patterns model_cache_key "
               "preferred_device_substr serialization_dir"},
    {.name = "compiler_options_string", .integers = "max_partitions partition_strategy"},
    {.name = "qualcomm",
     .others = "custom_op_package dlc_dir dsp_perf_ctrl_mode dsp_performance_mode dump_tensor_ids "
               "enable_just_in_time enable_weight_sharing graph_io_tensor_mem_type graph_priority "
               "graph_transform htp_p_point htp_perf_ctrl_mode htp_performance_mode ir_json_dir "
               "log_level lpai_client_perf_type lpai_core_affinity_type lpai_core_selection "
               "lpai_fps lpai_ftrt_ratio lpai_target num_hvx_threads optimization_level profiling "
               "qnn_backend saver_output_dir schematic_dir use_conv_hmx use_fold_relu "
               "use_htp_preference use_int64_bias_as_int32 use_qint16_as_quint16 vtcm_size"},
    {.name = "mediatek",
     .others = "aot_compilation_options disable_dla_dir_removal gemma_compiler_optimizations "
               "l1_cache_optimizations mediatek_dla_dir neron_sdk_version optimization_hint "
               "performance_mode"},
    {.name = "google_tensor",
     .others = "dump_op_timings enable_dynamic_range_quantization enable_four_bit_compilation "
               "enable_large_model_support extra_options extra_options_path float_truncation_type "
               "int64_to_int32_truncation op_filters_proto output_dir performance_mode "
               "sharding_intensity"},
    {.name = "samsung", .others = "enable_large_model_support samsung_soc_model"},
    {.name = "intel_openvino", .others = "configs_map. graph. performance_mode"},
    {.name = "Arm", .switches = "enable_just_in_time"},
});

bool has_key(std::string_view list, std::string_view key) {
  return std::ranges::any_of(tokens(list), [&](std::string_view known) {
    return known.ends_with('.') ? key.starts_with(known) : key == known;
  });
}

std::string keys_of(const OptionGroup& group) {
  std::vector<std::string> keys;
  for (const std::string_view list : {group.switches, group.integers, group.others}) {
    for (const std::string_view key : tokens(list)) keys.emplace_back(key);
  }
  std::ranges::sort(keys);
  return join(keys);
}

}  // namespace

void require_known_option(std::string_view group, std::string_view key, std::string_view value) {
  const auto* const known = std::ranges::find(kOptionGroups, group, &OptionGroup::name);
  if (known == kOptionGroups.end()) {
    std::vector<std::string> names{"cpu_options"};
    for (const OptionGroup& each : std::span(kOptionGroups).subspan(1))
      names.emplace_back(each.name);
    throw usage_error("LiteRT has no group of options named '{}', and would ignore set.{}.{}",
                      group, group, key)
        .with_hint("its groups are " + join(names));
  }
  if (has_key(known->switches, key)) {
    if (value != "true" && value != "false")
      throw usage_error("LiteRT's option {} must be true or false, not '{}'", key, value);
  } else if (has_key(known->integers, key)) {
    if (!parse_integer(value))
      throw usage_error("LiteRT's option {} must be an integer, not '{}'", key, value);
  } else if (!has_key(known->others, key)) {
    throw usage_error("LiteRT has no option '{}' in {}, and would ignore it", key,
                      group.empty() ? "cpu_options" : group)
        .with_hint("it has " + keys_of(*known));
  }
}

}  // namespace nnlap::litert
