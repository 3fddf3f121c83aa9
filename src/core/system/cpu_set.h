#pragma once

#include <sched.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nnlap {

// CPU numbers, ascending.
using CpuSet = std::vector<int>;

// The CPUs on which this thread may run, with or without those that are paused; see paused_cores.h.
CpuSet allowed_cpus();
CpuSet running_cpus();

// Pins this thread, and every thread that it starts afterwards. It wakes `cpus` if it must.
void pin_to(const CpuSet& cpus);
[[nodiscard]] bool try_to_pin(const CpuSet& cpus, int thread = 0);  // 0 is this one.

// Moves this thread to one of `cpus` if allowed, but does not hold the thread there.
void move_to(const CpuSet& cpus);

// Holds this thread to some CPUs for as long as it lives, if it may. Only a thread's first one
// may allocate.
class PinScope {
 public:
  explicit PinScope(const CpuSet& cpus);  // `cpus` must outlive the scope.
  PinScope(const PinScope&) = delete;
  PinScope& operator=(const PinScope&) = delete;
  ~PinScope();

  // Where cores can pause, how many scopes of this process have ended outside their CPUs.
  static std::uint64_t count_broken();

 private:
  const CpuSet* cpus_;
  cpu_set_t earlier_{};
  bool pinned_;
};

struct Cluster {
  CpuSet cpus;
  std::optional<double> megahertz;  // At most.
};

// Cores of one kind, the weakest kind first.
std::vector<Cluster> clusters_of(const CpuSet& cpus);

// Resolves "4-7", "0,2", "0xf0", "big" or "little" among the clusters' CPUs.
CpuSet select_cpus(std::string_view request, std::span<const Cluster> clusters);

// Resolves `request` among the CPUs that this thread may use.
CpuSet select_cpus(std::string_view request);

// "0-3,6", and back.
std::optional<CpuSet> parse_cpu_list(std::string_view list);
std::string format_cpus(std::span<const int> cpus);

}  // namespace nnlap
