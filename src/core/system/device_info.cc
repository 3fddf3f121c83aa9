#include "core/system/device_info.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/system/memory_use.h"
#include "core/system/sensors.h"
#include "core/system/sysfs.h"

namespace nnlap {

namespace {

// The device tree's strings each end in a NUL.
std::vector<std::string> device_tree(std::string_view name) {
  const std::string text =
      read_sysfs(fmt::format("firmware/devicetree/base/{}", name)).value_or("");
  const auto strings = tokens(text, std::string_view("\0", 1));
  return {strings.begin(), strings.end()};
}

void identify_board(DeviceInfo& device) {
  if (const auto model = device_tree("model"); !model.empty()) device.model = model.front();
  if (const auto compatible = device_tree("compatible"); !compatible.empty())
    device.soc = compatible.back();
  auto properties = android::read_properties();
  if (properties.empty()) return;
  const auto both = [&](const char* first, const char* second) {
    return std::string(trim(properties[first] + " " + properties[second]));
  };
  device.model = both("ro.product.manufacturer", "ro.product.model");
  device.soc = both("ro.soc.manufacturer", "ro.soc.model");
  if (device.soc.empty()) device.soc = properties["ro.board.platform"];
  device.android = properties["ro.build.version.release"];
  device.build = properties["ro.build.fingerprint"];
  device.runs_linux_build = android::runs_linux_build();
}

std::optional<android::Battery> read_any_battery() {
  if (const auto battery = android::read_battery()) return battery;
  const auto percent = parse_real(read_sysfs("class/power_supply/BAT0/capacity").value_or(""));
  if (!percent) return std::nullopt;
  return android::Battery{*percent, read_sysfs("class/power_supply/BAT0/status") != "Discharging"};
}

// A guest cannot see its host's sibling threads. A phone's hypervisor has none to hide.
bool cores_can_be_shared(const DeviceInfo& device) {
  const auto has_siblings = [](int cpu) {
    const auto siblings = read_cpu_attribute(cpu, "topology/thread_siblings_list");
    return siblings && siblings->find_first_of(",-") != std::string::npos;
  };
  return std::ranges::any_of(device.cpus, has_siblings) ||
         (device.android.empty() && contains(device.cpu_features, "hypervisor"));
}

}  // namespace

std::optional<double> read_temperature() {
  const auto curated = hottest_of(android::read_thermal_report().thermometers);
  return curated ? curated : hottest_of(read_thermal_zones());
}

DeviceInfo describe_device(const CpuSet& cpus) {
  DeviceInfo device;
  device.cpus = cpus;

  const std::string cpuinfo = read_optional_text("/proc/cpuinfo").value_or("");
  for (const std::string_view key : {"model name", "Hardware", "Model"}) {
    if (device.cpu.empty()) device.cpu = find_field(cpuinfo, key).value_or("");
  }
  for (const std::string_view key : {"flags", "Features"}) {
    if (device.cpu_features.empty()) device.cpu_features = find_field(cpuinfo, key).value_or("");
  }
  if (utsname names{}; uname(&names) == 0) {
    device.architecture = names.machine;
    device.kernel = names.release;
  }
  if (struct sysinfo system{}; sysinfo(&system) == 0) {
    device.memory_kb = std::uint64_t{system.totalram} * system.mem_unit / 1024;
  }
  for (const int cpu : cpus) {
    const auto governor = read_cpu_attribute(cpu, "cpufreq/scaling_governor");
    if (governor && std::ranges::count(device.governors, *governor) == 0) {
      device.governors.push_back(*governor);
    }
  }
  device.clusters = clusters_of(cpus);
  identify_board(device);
  // On arm64, /proc/cpuinfo names no processor.
  if (device.cpu.empty()) device.cpu = device.soc;
  device.cores_can_be_shared = cores_can_be_shared(device);
  device.free_memory_kb = read_free_memory_kb();
  device.celsius = read_temperature();
  device.battery = read_any_battery();
  return device;
}

}  // namespace nnlap
