#include "engine/litert/options.h"

#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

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

// One line of TOML.
std::string entry(std::string_view key, std::string_view value) {
  const bool bare = value == "true" || value == "false" || parse_real(value);
  if (bare) return fmt::format("{} = {}\n", key, value);
  return fmt::format("{} = {:?}\n", key, value);
}

std::string cpu_payload(const BackendSpec& spec) {
  std::string payload;
  for (const auto& [key, value] : cpu_options(spec)) payload += entry(key, value);
  return payload;
}

}  // namespace

std::map<std::string, std::string> cpu_options(const BackendSpec& spec) {
  std::map<std::string, std::string> options{{"kernel_mode", spec.variant},
                                             {"num_threads", std::to_string(spec.thread_count())}};
  if (flags_of(spec) != kDefaultFlags) options["flags"] = std::to_string(flags_of(spec));
  for (const auto& [key, value] : spec.settings) {
    if (key != "flags" && !options.emplace(key, value).second)
      throw usage_error("set.{} would contradict the variant or threads=; use those", key);
  }
  return options;
}

bool forces_half_precision(const BackendSpec& spec) {
  return spec.variant == "xnnpack" && (flags_of(spec) & kForceHalfFlag) != 0;
}

Handle<Options> make_options(const Api& api, const Segment& segment) {
  auto options = Handle<Options>::make(api.LiteRtDestroyOptions, [&](auto out) {
    check(api.LiteRtCreateOptions(out), "create options");
  });
  check(api.LiteRtSetOptionsHardwareAccelerators(options.get(), kCpuAccelerator), "choose the CPU");

  const auto add = [&](const char* identifier, const std::string& payload) {
    OpaqueOptions* opaque = nullptr;
    check(api.LiteRtCreateOpaqueOptions(identifier, strdup(payload.c_str()), std::free, &opaque),
          "create options");
    check(api.LiteRtAddOpaqueOptions(options.get(), opaque), "take options");
  };
  for (const char* identifier : kCpuIdentifiers) add(identifier, cpu_payload(segment.backend));
  if (!segment.profile_folder.empty())
    add("runtime_options_string", entry("enable_profiling", "true"));
  return options;
}

}  // namespace nnlap::litert
