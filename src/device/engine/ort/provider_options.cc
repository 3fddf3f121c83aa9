#include "device/engine/ort/provider_options.h"

#include <filesystem>
#include <limits>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap::ort {
namespace {

// NNAPI has flags in place of options.
constexpr std::uint64_t kNnapiHalf = 1;
constexpr std::uint64_t kNnapiNoCpu = 4;
constexpr std::uint64_t kNnapiOnlyCpu = 8;

constexpr const char* kHtpHalf = "enable_htp_fp16_precision";

std::string value_of(const Options& options, const char* key) {
  const auto found = options.find(key);
  return found == options.end() ? "" : found->second;
}

bool is_on(const Options& options, const char* key) {
  const std::string value = lowercase(value_of(options, key));
  return value == "1" || value == "true";
}

std::uint64_t nnapi_flags(const Options& options) {
  const auto flags = options.empty() ? 0 : parse_unsigned(value_of(options, "flags"));
  if (!flags || *flags > std::numeric_limits<std::uint32_t>::max() || options.size() > 1)
    throw usage_error("NNAPI's one option is set.flags=NUMBER");
  return *flags;
}

// Android's own driver, nnapi-reference, would put the CPU's time under NNAPI's name.
void complete_for_nnapi(const BackendSpec& spec, Options& options) {
  std::uint64_t flags = nnapi_flags(options);
  if ((flags & kNnapiOnlyCpu) == 0) flags |= kNnapiNoCpu;
  if (spec.precision == ElementType::kF16) flags |= kNnapiHalf;
  options["flags"] = std::to_string(flags);
}

// The HTP, which is the NPU, is QNN's default.
bool is_on_htp(const Options& options) {
  const std::string chosen =
      value_of(options, "backend_type") +
      std::filesystem::path(value_of(options, "backend_path")).filename().string();
  return chosen.empty() || contains(lowercase(chosen), "htp");
}

}  // namespace

bool is_provider_option(const BackendSpec& spec, const std::string& key) {
  return spec.variant != "cpu" && key != "optimization" && !contains(key, ".");
}

Options provider_options(const BackendSpec& spec) {
  Options options = spec.settings;
  std::erase_if(options, [&](const auto& entry) { return !is_provider_option(spec, entry.first); });
  const std::string& variant = spec.variant;
  if (variant == "cuda") options.emplace("use_tf32", "0");
  if (variant == "xnnpack")
    options.emplace("intra_op_num_threads", std::to_string(spec.thread_count()));
  if (variant == "nnapi") complete_for_nnapi(spec, options);
  if (variant == "qnn" && is_on_htp(options))
    options.emplace(kHtpHalf, spec.precision == ElementType::kF32 ? "0" : "1");
  if (variant == "tensorrt" && spec.precision == ElementType::kF16)
    options.emplace("trt_fp16_enable", "1");
  if (variant == "tensorrt" && spec.precision == ElementType::kBF16)
    options.emplace("trt_bf16_enable", "1");
  return options;
}

std::optional<ElementType> lowered_type(const std::string& variant, const Options& options) {
  if (variant == "tensorrt" && is_on(options, "trt_bf16_enable")) return ElementType::kBF16;
  const bool halved = (variant == "tensorrt" && is_on(options, "trt_fp16_enable")) ||
                      (variant == "qnn" && is_on_htp(options) && is_on(options, kHtpHalf)) ||
                      (variant == "nnapi" && (nnapi_flags(options) & kNnapiHalf) != 0);
  return halved ? std::optional(ElementType::kF16) : std::nullopt;
}

std::optional<std::string> chosen_device(const std::string& variant, const Options& options) {
  if (variant == "nnapi" && (nnapi_flags(options) & kNnapiOnlyCpu) != 0) return "its CPU driver";
  for (const char* key : {"backend_type", "backend_path", "device_type", "device_id"}) {
    if (options.contains(key)) return fmt::format("{} {}", key, options.at(key));
  }
  return std::nullopt;
}

}  // namespace nnlap::ort
