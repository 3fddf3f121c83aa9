#pragma once

#include <sched.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nnlap {

// CPU numbers, ascending.
using CpuSet = std::vector<int>;

// A phone pauses its big cores while it is idle. The kernel then leaves them out of a thread's
// affinity, refuses to pin a thread to them alone, and moves away the threads that are there.
bool cores_can_pause();

// Where cores can pause, the online CPUs of a thread's mask as it was set. Otherwise nothing.
std::optional<CpuSet> pinned_cpus(int thread);

// The CPUs on which this thread may run, paused ones included.
CpuSet allowed_cpus();

// The CPUs that a user may ask for: those allowed, or all that are online if cores can pause.
CpuSet selectable_cpus();

// Whether a thread could be pinned to `cpus` at this moment.
bool can_pin_to(const CpuSet& cpus);

// Keeps the device busy until a thread can be pinned to `cpus`. Gives up after 2 s, and throws.
void wake(const CpuSet& cpus);

// Pins this thread, and every thread that it starts afterwards. It wakes `cpus` if it must.
void pin_to(const CpuSet& cpus);
[[nodiscard]] bool try_to_pin(const CpuSet& cpus, int thread = 0);  // 0 is this one.

// Moves this thread to one of `cpus` if allowed, but does not hold the thread there.
void move_to(const CpuSet& cpus);

// Holds this thread to some CPUs for as long as it lives, if it may. Only a thread's first one
// may allocate.
class PinScope {
 public:
  explicit PinScope(const CpuSet& cpus);
  PinScope(const PinScope&) = delete;
  PinScope& operator=(const PinScope&) = delete;
  ~PinScope();

 private:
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

// "0-3,6".
std::string format_cpus(std::span<const int> cpus);

}  // namespace nnlap
