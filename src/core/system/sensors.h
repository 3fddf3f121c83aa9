#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace nnlap {

// Something that a device lists as a temperature. Many are not.
struct Thermometer {
  std::string name;
  std::optional<double> celsius;  // As it reads, however unlikely.
  std::string ignored_because;    // Empty if the reading is believed.
};

// Judges a sensor by its name and its reading.
Thermometer judge_thermometer(std::string name, std::optional<double> celsius);

// The highest reading that is believed.
std::optional<double> hottest_of(std::span<const Thermometer> thermometers);

std::vector<Thermometer> read_thermal_zones();

// The clock of a CPU at this moment.
std::optional<double> read_megahertz(int cpu);

// What a device does not tell is absent.
struct SensorReading {
  std::optional<double> megahertz;  // Of the CPU that the calling thread is on.
  std::optional<double> celsius;    // Of the hottest thermal zone.
};

SensorReading read_sensors();

}  // namespace nnlap
