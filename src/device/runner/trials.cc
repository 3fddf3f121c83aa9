#include "device/runner/trials.h"

#include <cstdio>
#include <set>

namespace nnlap {
namespace {

// Longer than a tick of the coarsest clock, or than the kernel takes to move a thread.
constexpr Nanoseconds kTrialTime = 20 * kMillisecond;

}  // namespace

protocol::ClockSurvey survey_clock() {
  constexpr std::int64_t kMostReadings = 10'000'000;  // The clock may stand still.
  protocol::ClockSurvey survey;
  const Nanoseconds start = now();
  const Nanoseconds cpu_before = process_cpu_time();
  std::int64_t readings = 0;
  for (Nanoseconds last = start; last - start < kTrialTime && readings < kMostReadings;
       ++readings) {
    const Nanoseconds earlier = std::exchange(last, now());
    const Nanoseconds step = last - earlier;
    survey.went_back |= step < 0;
    if (step > 0 && (survey.resolution == 0 || step < survey.resolution)) survey.resolution = step;
  }
  survey.cost =
      static_cast<double>(process_cpu_time() - cpu_before) / static_cast<double>(readings);
  return survey;
}

protocol::SensorSurvey survey_sensors(const CpuSet& cpus) {
  protocol::SensorSurvey survey{read_thermal_zones(), android::read_thermal_report()};
  for (const int cpu : cpus) {
    if (const auto megahertz = read_megahertz(cpu)) survey.megahertz[cpu] = *megahertz;
  }
  return survey;
}

protocol::CpusTried try_cpus(const CpuSet& cpus) {
  pin_to(cpus);
  std::set<int> visited;
  for (const Nanoseconds end = now() + kTrialTime; visited.empty() || now() < end;)
    visited.insert(sched_getcpu());
  return {{visited.begin(), visited.end()}, read_memory_use()};
}

protocol::Outputs echo(const std::string& text, MemoryFile& outputs) {
  std::fputs(text.c_str(), stdout);
  const TensorView tensor{ElementType::kU8, {std::ssize(text)}, std::as_bytes(std::span(text))};
  return {{share_tensor(tensor, outputs)}};
}

}  // namespace nnlap
