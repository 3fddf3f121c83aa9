#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/system/android.h"
#include "core/system/cpu_set.h"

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
  std::vector<Cluster> clusters;       // Of those.

  std::string name = "local";  // As -d has it.
  std::string model;
  std::string soc;
  std::string android;  // Its release.
  std::string build;    // Android's fingerprint.
  bool fixed_performance = false;
  bool has_accelerator = false;
  bool cores_can_be_shared = false;  // With sibling threads, or with another guest's.

  // When the runner started.
  std::int64_t free_memory_kb = 0;
  std::optional<double> celsius;
  std::optional<android::Battery> battery;
};

DeviceInfo describe_device(const CpuSet& cpus);

// Of the hottest sensor. It may run a program, so it is not for a worker.
std::optional<double> read_temperature();

}  // namespace nnlap
