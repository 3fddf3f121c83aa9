#pragma once

#include "host/doctor/checklist.h"

namespace nnlap {

// Every sensor is optional, so a check fails only if reading one crashes or hangs. Returns each
// sensor's reading.
std::vector<SensorRecord> check_sensors(Checklist& list, Runner& runner);

}  // namespace nnlap
