#pragma once

#include <optional>

namespace nnlap {

// What a device does not tell is absent.
struct SensorReading {
  std::optional<double> megahertz;  // Of the CPU that the calling thread is on.
  std::optional<double> celsius;    // Of the hottest thermal zone.
};

SensorReading read_sensors();

}  // namespace nnlap
