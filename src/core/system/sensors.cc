#include "core/system/sensors.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/system/sysfs.h"

namespace nnlap {
namespace {

constexpr double kColdestPlausible = -40;
constexpr double kHottestPlausible = 150;

bool is_plausible(double celsius) {
  return celsius > kColdestPlausible && celsius < kHottestPlausible && celsius != 0;
}

// Qualcomm's kernels list limits, currents, voltages and the battery's charge ("soc") as zones.
bool measures_something_else(std::string_view name) {
  constexpr std::array kParts{"lmh", "bcl", "ibat", "vbat", "vph"};
  return name == "soc" || name == "socd" ||
         std::ranges::any_of(kParts, [&](const char* part) { return contains(name, part); });
}

std::optional<double> thousandths(const std::optional<std::string>& text) {
  const auto number = text ? parse_integer(*text) : std::nullopt;
  return number ? std::optional(static_cast<double>(*number) / 1000) : std::nullopt;
}

}  // namespace

Thermometer judge_thermometer(std::string name, std::optional<double> celsius) {
  Thermometer thermometer{std::move(name), celsius};
  if (!celsius) {
    thermometer.ignored_because = "it cannot be read";
  } else if (measures_something_else(thermometer.name)) {
    thermometer.ignored_because = "it measures no temperature";
  } else if (!is_plausible(*celsius)) {
    thermometer.ignored_because = "its reading is a placeholder";
  }
  return thermometer;
}

std::optional<double> hottest_of(std::span<const Thermometer> thermometers) {
  std::optional<double> hottest;
  for (const Thermometer& thermometer : thermometers) {
    if (thermometer.ignored_because.empty()) hottest = std::max(hottest, thermometer.celsius);
  }
  return hottest;
}

std::vector<Thermometer> read_thermal_zones() {
  std::vector<Thermometer> zones;
  const auto read = [&](const char* name) {
    return read_sysfs(fmt::format("class/thermal/thermal_zone{}/{}", zones.size(), name));
  };
  while (const auto type = read("type"))
    zones.push_back(judge_thermometer(*type, thousandths(read("temp"))));
  return zones;
}

std::optional<double> read_megahertz(int cpu) {
  return thousandths(read_cpu_attribute(cpu, "cpufreq/scaling_cur_freq"));
}

SensorReading read_sensors() {
  return {read_megahertz(sched_getcpu()), hottest_of(read_thermal_zones())};
}

}  // namespace nnlap
