#include "system/device_info.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <algorithm>

#include "base/file.h"
#include "system/sysfs.h"

namespace nnlap {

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
  return device;
}

}  // namespace nnlap
