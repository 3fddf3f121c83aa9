#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/system/device_info.h"

// What `nnlap doctor` finds.
namespace nnlap {

enum class Health : std::uint8_t {
  kPass,
  kAbsent,  // The device lacks something that nnlap can do without.
  kFail,
  kNotTried,
};

// How one check came out.
struct Symptom {
  Health health = Health::kPass;
  std::string detail;  // What was seen, or why nothing was tried. It may have several lines.
  std::string advice;  // The remedy for a failure, or the cost of an absence.

  std::string library;  // The engine's, for a backend.
  // What adb, ssh or the device's shell printed as the link failed. It may name anyone or anything.
  std::string link_output;
};

enum class CheckupPart : std::uint8_t { kRunner, kCpus, kSensors, kBackends };

struct CheckupItem {
  CheckupPart part;
  std::string name;
  Symptom symptom;
  Nanoseconds time = 0;
};

// One sensor, as the device gave it.
struct SensorRecord {
  std::string kind;  // The name of the check that it belongs to.
  std::string name;
  std::string reading;
  std::string ignored;  // Why nnlap does not heed it, if it does not.
};

struct Checkup {
  std::string address;  // As -d has it.
  DeviceInfo host;
  std::optional<DeviceInfo> device;  // If its runner started.
  std::vector<CheckupItem> items;
  std::vector<SensorRecord> sensors;
  std::vector<std::string> notes;
  Nanoseconds time = 0;
  bool interrupted = false;

  std::int64_t count(Health health) const {
    return std::ranges::count(items, health,
                              [](const CheckupItem& item) { return item.symptom.health; });
  }
};

// It writes all that it is given: see anonymised() in the doctor module.
std::string to_json(const Checkup& checkup);

}  // namespace nnlap
