#include "core/system/paused_cores.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/system/android.h"
#include "core/system/sysfs.h"

namespace nnlap {
namespace {

// Pins the calling thread.
std::size_t count_by_pinning(const CpuSet& cpus) {
  return try_to_pin(cpus) ? running_cpus().size() : 0;
}

}  // namespace

// Qualcomm's core_ctl does the pausing, and is in its boards' kernels too.
bool cores_can_pause() {
  static const bool kCan = android::is_here() || read_cpu_attribute(0, "core_ctl/enable");
  return kCan;
}

std::optional<CpuSet> online_cpus() {
  if (!cores_can_pause()) return std::nullopt;
  return parse_cpu_list(read_sysfs("devices/system/cpu/online").value_or(""));
}

std::optional<CpuSet> stored_mask(int thread) {
  const auto online = online_cpus();
  if (!online) return std::nullopt;
  const std::string status =
      read_optional_text(fmt::format("/proc/self/task/{}/status", thread)).value_or("");
  const auto mask = parse_cpu_list(find_field(status, "Cpus_allowed_list").value_or(""));
  CpuSet cpus;
  if (mask) std::ranges::set_intersection(*mask, *online, std::back_inserter(cpus));
  return cpus.empty() ? std::nullopt : std::optional(cpus);
}

// The trial has a thread of its own, since a mask cannot be put back while its cores are paused.
std::size_t count_awake(const CpuSet& cpus) {
  std::size_t count = 0;
  std::thread([&] { count = count_by_pinning(cpus); }).join();
  return count;
}

bool wake(const CpuSet& cpus, std::size_t count) {
  constexpr Nanoseconds kPatience = 2 * kSecond;
  const CpuSet everywhere = online_cpus().value_or(running_cpus());
  const Nanoseconds deadline = now() + kPatience;
  std::atomic<bool> awake = count_awake(cpus) >= count;
  const auto spin = [&] {
    while (!awake && now() < deadline) {
      std::ignore = try_to_pin(everywhere);
      for (const Nanoseconds look = now() + kMillisecond; now() < look;) continue;
      if (count_by_pinning(cpus) >= count) awake = true;
    }
  };
  // The kernel wakes its strongest cores only for many busy threads.
  std::vector<std::thread> spinners;
  while (!awake && spinners.size() < everywhere.size()) spinners.emplace_back(spin);
  for (std::thread& spinner : spinners) spinner.join();
  return awake;
}

Error refusal_to_pin(const CpuSet& cpus) {
  return engine_error("cannot pin to CPUs {}: the system keeps some paused, or for others",
                      format_cpus(cpus))
      .with_hint("turn battery saving off and let the device cool, or choose other CPUs");
}

}  // namespace nnlap
