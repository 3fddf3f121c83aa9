#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "system/cpu_set.h"

namespace nnlap {

// Where a measurement runs. What the device does not tell is empty.
struct DeviceInfo {
  std::string cpu;
  std::string cpu_features;
  std::string architecture;
  std::string kernel;
  std::uint64_t memory_kb = 0;
  CpuSet cpus;                         // Those that the measurement may use.
  std::vector<std::string> governors;  // The distinct frequency governors of those.
};

DeviceInfo describe_device(const CpuSet& cpus);

}  // namespace nnlap
