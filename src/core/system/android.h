#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/base/process.h"

// What Android's own commands tell and do. Elsewhere they are absent, and so are the answers.
namespace nnlap::android {

std::map<std::string, std::string> read_properties();

struct Battery {
  double percent = 0;
  bool powered = false;
};

std::optional<Battery> read_battery();

// The hottest of the thermal service's sensors. A phone's zones in /sys may be hidden, and some
// hold a fixed limit instead of a temperature.
std::optional<double> read_temperature();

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
