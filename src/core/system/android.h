#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/base/process.h"
#include "core/system/sensors.h"

// What Android's own commands tell and do. Elsewhere they are absent, and so are the answers.
namespace nnlap::android {

// Whether this is Android, whichever C library this program has.
bool is_here();

// Whether this is Android, and this program has Linux's C library. It can then load only the
// engines' Linux builds, and no driver of the phone's.
bool runs_linux_build();

inline constexpr const char* kHowToGetNativeKit =
    "for the Android build, with its GPU and NPU, set ANDROID_NDK and run `nnlap kit android-arm64 "
    "--source FOLDER` with nnlap's source; see docs/kits.md";

std::map<std::string, std::string> read_properties();

struct Battery {
  double percent = 0;
  bool powered = false;
};

std::optional<Battery> read_battery();

// What the thermal service says. A retail phone hides its zones in /sys, but answers this.
struct ThermalReport {
  std::optional<int> status;  // From 0 for no throttling, to 6 for a shutdown.
  std::vector<Thermometer> thermometers;
  bool is_throttling = false;  // For heat, which the status may not mean.
};

ThermalReport read_thermal_report();

// Holds the device in fixed-performance mode. A process of its own turns that off again once this
// object or this process is gone, even if it is killed.
class FixedPerformance {
 public:
  FixedPerformance();
  FixedPerformance(const FixedPerformance&) = delete;
  FixedPerformance& operator=(const FixedPerformance&) = delete;
  ~FixedPerformance();

 private:
  std::string read_line() const;

  FileDescriptor guardian_;
};

}  // namespace nnlap::android
