#include "device/engine/litert/options.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/plan/litert_interpreter.h"
#include "device/engine/litert/option_keys.h"

namespace nnlap::litert {
namespace {

// XNNPACK's flags. Giving any replaces the default ones, which enable the two kinds of int8.
constexpr std::int64_t kDefaultFlags = 1 | 2;
constexpr std::int64_t kForceHalfFlag = 4;

// Releases differ in what they call the CPU's options, and ignore any other name.
constexpr std::array kCpuIdentifiers{"cpu_options", "cpu_delegate", "xnnpack"};

std::int64_t flags_of(const BackendSpec& spec) {
  const std::int64_t half = spec.precision == ElementType::kF16 ? kForceHalfFlag : 0;
  const auto given = spec.settings.find("flags");
  if (given == spec.settings.end()) return kDefaultFlags | half;
  const auto flags = parse_integer(given->second);
  if (!flags) throw usage_error("set.flags must be an integer, not '{}'", given->second);
  return *flags | half;
}

constexpr const char* kSignaturesKey = "selected_signature_keys";

// One line of TOML.
std::string entry(std::string_view key, std::string_view value) {
  const bool bare =
      key == kSignaturesKey || value == "true" || value == "false" || parse_real(value);
  if (bare) return fmt::format("{} = {}\n", key, value);
  return fmt::format("{} = {:?}\n", key, value);
}

using Entries = std::map<std::string, std::string>;

constexpr const char* kCpuGroup = "";
constexpr const char* kGpuGroup = "gpu_options";
constexpr const char* kRuntimeGroup = "runtime_options_string";

// Refuses a setting that only another variant would read.
void require_read_by_variant(const BackendSpec& spec, const std::string& key,
                             std::string_view group) {
  if (key == kKernelsKey || key == kDelegatePathKey || key.starts_with(kDelegateOptionPrefix)) {
    throw usage_error("{} has no setting '{}'", spec.name(), key)
        .with_hint("that one is litert:interpreter's");
  }
  if (group == kCpuGroup || group == kRuntimeGroup) return;
  if (hardware_of(spec) != (group == kGpuGroup ? kGpuAccelerator : kNpuAccelerator))
    throw usage_error("{} would ignore set.{}", spec.name(), key);
}

// By the name that LiteRT knows each group of options by.
std::map<std::string, Entries> option_groups(const BackendSpec& spec) {
  const int hardware = hardware_of(spec);
  std::map<std::string, Entries> groups;
  groups[kCpuGroup] = {{"kernel_mode", hardware == kCpuAccelerator ? spec.variant : "xnnpack"},
                       {"num_threads", std::to_string(spec.thread_count())}};
  if (hardware == kCpuAccelerator && flags_of(spec) != kDefaultFlags)
    groups[kCpuGroup]["flags"] = std::to_string(flags_of(spec));
  // Left alone, the GPU computes in f16 where it can.
  if (hardware == kGpuAccelerator)
    groups[kGpuGroup]["precision"] = spec.precision == ElementType::kF16 ? "1" : "2";

  for (const auto& [key, value] : spec.settings) {
    if (key == kDispatchFolder || key == kCompilerFolder) {
      require_read_by_variant(spec, key, key);
      continue;
    }
    if (key == "flags" && hardware == kCpuAccelerator) continue;
    const std::size_t dot = key.find('.');
    std::string name = hardware == kGpuAccelerator ? kGpuGroup : kCpuGroup;
    if (dot != std::string::npos) name = key.substr(0, dot);
    if (std::ranges::count(kCpuIdentifiers, name) != 0) name = kCpuGroup;
    if (key.substr(dot + 1) == "flags")
      throw usage_error("XNNPACK's flags are given as set.flags, to litert:xnnpack");
    Entries& group = groups[name];
    if (!group.emplace(key.substr(dot + 1), value).second)
      throw usage_error("set.{} would contradict the variant, threads= or precision=; use those",
                        key);
    require_read_by_variant(spec, key, name);
    require_known_option(name, key.substr(dot + 1), value);
  }
  return groups;
}

}  // namespace

int hardware_of(const BackendSpec& spec) {
  if (spec.variant == "npu") return kNpuAccelerator;
  return spec.variant == "gpu" ? kGpuAccelerator : kCpuAccelerator;
}

std::map<std::string, std::string> native_options(const BackendSpec& spec) {
  Entries options;
  for (const auto& [group, entries] : option_groups(spec)) {
    for (const auto& [key, value] : entries)
      options[group.empty() ? key : fmt::format("{}.{}", group, key)] = value;
  }
  return options;
}

void require_known_settings(const BackendSpec& spec) { option_groups(spec); }

bool asks_for_half_precision(const BackendSpec& spec) {
  if (spec.variant == "gpu") return spec.precision == ElementType::kF16;
  return spec.variant == "xnnpack" && (flags_of(spec) & kForceHalfFlag) != 0;
}

Handle<Options> make_options(const Api& api, const Segment& segment, bool has_other_signatures,
                             bool keep_reports) {
  auto options = Handle<Options>::make(api.LiteRtDestroyOptions, [&](auto out) {
    check(api.LiteRtCreateOptions(out), "create options");
  });
  check(api.LiteRtSetOptionsHardwareAccelerators(options.get(),
                                                 kCpuAccelerator | hardware_of(segment.backend)),
        "choose its hardware");

  const auto add = [&](const char* identifier, const std::string& payload) {
    OpaqueOptions* opaque = nullptr;
    check(api.LiteRtCreateOpaqueOptions(identifier, strdup(payload.c_str()), std::free, &opaque),
          "create options");
    check(api.LiteRtAddOpaqueOptions(options.get(), opaque), "take options");
  };
  std::map<std::string, Entries> groups = option_groups(segment.backend);
  if (!segment.profile_folder.empty()) groups[kRuntimeGroup]["enable_profiling"] = "true";
  // Or what it took of another signature would be counted as this one's.
  if (hardware_of(segment.backend) != kCpuAccelerator && has_other_signatures)
    groups[kRuntimeGroup][kSignaturesKey] = fmt::format("[{:?}]", segment.signature);
  if (keep_reports) groups[kRuntimeGroup]["error_reporter_mode"] = "2";
  for (const char* identifier : kCpuIdentifiers)
    groups[identifier].insert(groups[kCpuGroup].begin(), groups[kCpuGroup].end());
  groups.erase(kCpuGroup);
  for (const auto& [identifier, entries] : groups) {
    std::string payload;
    for (const auto& [key, value] : entries) payload += entry(key, value);
    add(identifier.c_str(), payload);
  }
  return options;
}

}  // namespace nnlap::litert
