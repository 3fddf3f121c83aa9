#include "device/runner/cpu_hold.h"

#include <algorithm>

#include "core/system/paused_cores.h"
#include "core/system/threads.h"
#include "device/executor/roster.h"

namespace nnlap {

CpuHold::CpuHold(CpuSet cpus, const Plan& plan, int streams) : cpus_(std::move(cpus)) {
  if (!cores_can_pause()) return;
  // A pipeline's streams share its lanes, each of which needs CPUs.
  if (plan.executor == Executor::kPipeline)
    streams = static_cast<int>(Roster(plan, {}).lanes.size());
  for (const Segment& segment : plan.segments) {
    const BackendSpec& backend = segment.backend;
    const CpuSet own = backend.cpus.empty() ? cpus_ : select_cpus(backend.cpus, clusters_of(cpus_));
    const auto threads = static_cast<std::size_t>(backend.thread_count()) * streams;
    Need& need = needs_[own];
    need.for_threads = std::max(need.for_threads, std::min(threads, own.size()));
    need.within_reach = need.for_threads;
  }
}

bool CpuHold::renew() {
  if (needs_.empty()) return false;
  bool acted = false;
  for (auto& [cpus, need] : needs_) {
    if (count_awake(cpus) >= need.within_reach) continue;
    acted = true;
    if (wake(cpus, need.within_reach)) continue;
    const std::size_t awake = count_awake(cpus);
    if (awake == 0) throw refusal_to_pin(cpus);
    need.within_reach = awake;
  }
  for (const int thread : find_moved_threads()) {
    acted = true;
    std::ignore = try_to_pin(homes_[thread], thread);  // A failure shows in `look_back`.
  }
  broken_pins_ = PinScope::count_broken();
  return acted;
}

CpuHold::Outcome CpuHold::look_back() {
  if (needs_.empty()) return Outcome::kHeld;
  if (!std::ranges::binary_search(cpus_, sched_getcpu()) || !find_moved_threads().empty() ||
      PinScope::count_broken() != broken_pins_)
    return Outcome::kLost;
  // A lone core may well have paused after its segment ended.
  const bool is_short = std::ranges::any_of(needs_, [](const auto& entry) {
    const auto& [cpus, need] = entry;
    return need.for_threads > 1 && count_awake(cpus) < need.for_threads;
  });
  return is_short ? Outcome::kShort : Outcome::kHeld;
}

const CpuSet& CpuHold::home_for(const CpuSet& mask) const {
  const CpuSet* home = &cpus_;
  for (const auto& [cpus, need] : needs_) {
    if (cpus.size() < home->size() && std::ranges::includes(cpus, mask)) home = &cpus;
  }
  return *home;
}

std::vector<int> CpuHold::find_moved_threads() {
  std::vector<int> moved;
  for (const int thread : list_threads()) {
    const auto mask = stored_mask(thread);
    if (!mask) continue;  // The thread has ended.
    const CpuSet& home = homes_.try_emplace(thread, home_for(*mask)).first->second;
    if (!std::ranges::includes(home, *mask)) moved.push_back(thread);
  }
  return moved;
}

}  // namespace nnlap
