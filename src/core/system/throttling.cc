#include "core/system/throttling.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/system/sysfs.h"

namespace nnlap {
namespace {

std::optional<std::int64_t> sysfs_integer(const std::string& path) {
  return parse_integer(read_sysfs(path).value_or(""));
}

}  // namespace

ThrottleWatch::ThrottleWatch(const CpuSet& cpus, bool watch_limits) {
  constexpr std::string_view kPolicyPrefix = "cpufreq-cpu";
  for (int device = 0;
       const auto type = read_sysfs(fmt::format("class/thermal/cooling_device{}/type", device));
       ++device) {
    if (!contains(*type, "cpufreq")) continue;
    const std::string path = fmt::format("class/thermal/cooling_device{}/cur_state", device);
    const auto first = type->starts_with(kPolicyPrefix)
                           ? parse_integer(type->substr(kPolicyPrefix.size()))
                           : std::nullopt;
    const std::string policy =
        first ? read_cpu_attribute(static_cast<int>(*first), "cpufreq/related_cpus")
                    .value_or(std::to_string(*first))
              : "-1";
    for (const std::string_view cpu : tokens(policy))
      cooling_states_.push_back({static_cast<int>(parse_integer(cpu).value_or(-1)), path});
  }
  for (const int cpu : cpus) {
    const auto watch = [&](std::vector<Reading>& readings, std::string_view name) {
      const std::string path = fmt::format("devices/system/cpu/cpu{}/{}", cpu, name);
      if (const auto value = sysfs_integer(path)) readings.push_back({cpu, path, *value});
    };
    if (watch_limits) watch(limits_, "cpufreq/scaling_max_freq");
    watch(event_counts_, "thermal_throttle/core_throttle_count");
  }
}

bool ThrottleWatch::is_held_back(const CpuSet& cpus) const {
  const auto is_ours = [&](const Reading& reading) {
    return reading.cpu < 0 || std::ranges::binary_search(cpus, reading.cpu);
  };
  return std::ranges::any_of(cooling_states_,
                             [&](const Reading& state) {
                               return is_ours(state) && sysfs_integer(state.path) > 0;
                             }) ||
         std::ranges::any_of(limits_, [&](const Reading& limit) {
           return is_ours(limit) && sysfs_integer(limit.path).value_or(limit.value) < limit.value;
         });
}

std::int64_t ThrottleWatch::count_events(const CpuSet& cpus) const {
  std::int64_t total = 0;
  for (const auto& [cpu, path, first] : event_counts_)
    total += std::ranges::binary_search(cpus, cpu) ? sysfs_integer(path).value_or(first) : 0;
  return total;
}

}  // namespace nnlap
