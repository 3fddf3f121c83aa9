#pragma once

#include <filesystem>
#include <optional>

#include "core/base/error.h"
#include "host/transport/device.h"

namespace nnlap::adb {

struct Attached {
  std::string serial;
  std::string state;

  // Why the device cannot be used, if it cannot.
  std::optional<Error> obstacle() const;
};

// None if adb is not installed.
std::vector<Attached> list_attached();

// `device` with its serial settled: the one given, ANDROID_SERIAL, or that of the only device.
// Refuses a device that cannot be used.
Device choose(const Device& device);

// Runs `adb -s SERIAL` with these arguments, and throws if it fails.
void call(const Device& device, const std::vector<std::string>& arguments);

}  // namespace nnlap::adb
