#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/system/android.h"
#include "core/system/cpu_set.h"

// The system module reads and steers the machine that this process runs on: CPUs, memory, sensors
// and accelerators. A fact that the machine does not tell is absent, not guessed.
//
// The runner calls `describe_device` as it starts, and sends the answer to the host. cpu_set.h pins
// threads; core_probe.h, throttling.h and cpu_activity.h tell whether runs were disturbed.
namespace nnlap {

// Where a measurement runs. What the device does not tell is empty.
struct DeviceInfo {
  std::string cpu;
  std::string cpu_features;
  std::string architecture;
  std::string kernel;
  std::uint64_t memory_kb = 0;
  CpuSet cpus;                         // The CPUs that the measurement may use.
  std::vector<std::string> governors;  // The distinct frequency governors of `cpus`.
  std::vector<Cluster> clusters;       // `cpus`, grouped by kind of core.

  std::string name = "local";  // As -d has it.
  std::string model;
  std::string soc;
  std::string android;            // The Android release.
  std::string build;              // Android's fingerprint.
  bool runs_linux_build = false;  // On Android, of the runner and so of the engines.
  bool fixed_performance = false;
  bool has_accelerator = false;
  bool cores_can_be_shared = false;  // With sibling threads, or with another guest's.

  // The readings below were taken when the runner started.
  std::int64_t free_memory_kb = 0;
  std::optional<double> celsius;
  std::optional<android::Battery> battery;
};

DeviceInfo describe_device(const CpuSet& cpus);

// The hottest sensor's reading. Do not call this in a worker, since it may run a program.
std::optional<double> read_temperature();

}  // namespace nnlap
