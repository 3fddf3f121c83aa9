#include "core/system/sensors.h"

#include <fmt/format.h>
#include <sched.h>

#include "core/base/text.h"
#include "core/system/sysfs.h"

namespace nnlap {
namespace {

// Some zones hold a battery's voltage or a placeholder instead.
constexpr double kHottestPlausible = 150;

std::optional<double> thousandths(const std::optional<std::string>& text) {
  const auto number = text ? parse_integer(*text) : std::nullopt;
  return number ? std::optional(static_cast<double>(*number) / 1000) : std::nullopt;
}

}  // namespace

SensorReading read_sensors() {
  SensorReading reading{
      thousandths(read_cpu_attribute(sched_getcpu(), "cpufreq/scaling_cur_freq"))};
  for (int zone = 0; read_sysfs(fmt::format("class/thermal/thermal_zone{}/type", zone)); ++zone) {
    const auto celsius =
        thousandths(read_sysfs(fmt::format("class/thermal/thermal_zone{}/temp", zone)));
    if (celsius && *celsius < kHottestPlausible && celsius > reading.celsius)
      reading.celsius = celsius;
  }
  return reading;
}

}  // namespace nnlap
