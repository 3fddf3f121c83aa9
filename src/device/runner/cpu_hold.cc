#include "device/runner/cpu_hold.h"

#include <algorithm>

#include "core/system/threads.h"

namespace nnlap {

CpuHold::CpuHold(CpuSet cpus, const Plan& plan) : cpus_(std::move(cpus)) {
  if (!cores_can_pause()) return;
  needed_.insert(cpus_);
  for (const Segment& segment : plan.segments) {
    if (!segment.backend.cpus.empty())
      needed_.insert(select_cpus(segment.backend.cpus, clusters_of(cpus_)));
  }
}

void CpuHold::renew() {
  if (needed_.empty()) return;
  for (const CpuSet& cpus : needed_) wake(cpus);
  // A failure here shows in `has_held`.
  for (const int thread : find_moved_threads()) std::ignore = try_to_pin(homes_[thread], thread);
}

bool CpuHold::has_held() {
  return needed_.empty() ||
         (std::ranges::binary_search(cpus_, sched_getcpu()) && find_moved_threads().empty() &&
          std::ranges::all_of(needed_, can_pin_to));
}

std::vector<int> CpuHold::find_moved_threads() {
  std::vector<int> moved;
  for (const int thread : list_threads()) {
    const auto mask = pinned_cpus(thread);
    if (!mask) continue;  // The thread has ended.
    const CpuSet& first = std::ranges::includes(cpus_, *mask) ? *mask : cpus_;
    const CpuSet& home = homes_.try_emplace(thread, first).first->second;
    if (!std::ranges::includes(home, *mask)) moved.push_back(thread);
  }
  return moved;
}

}  // namespace nnlap
