#include "core/system/peak_rate.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <thread>
#include <tuple>
#include <vector>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/system/cpu_set.h"

namespace nnlap {
namespace {

// The best of many short slots is the rate with nothing else in the way.
constexpr Nanoseconds kRateSlot = 2 * kMillisecond;
constexpr std::size_t kRateSlots = 50;
using WorkBySlot = std::array<double, kRateSlots>;

constexpr int kStepsInBurst = 4096;

// Each of these adds products of zeros to sums that stay in registers, and returns how many it
// added. There are enough sums that no unit waits for a result. The loops are in assembly because a
// compiler keeps the sums in registers only at some levels of optimisation.
using Burst = double (*)();

#if defined(__x86_64__)

template <int Lanes>
double burst_of_lanes() {
  int steps = kStepsInBurst;
  asm volatile(R"(
      vzeroall
  1:  .irp sum,0,1,2,3,4,5,6,7,8,9,10,11
      .if %c[lanes] == 16
      vfmadd231ps %%zmm15, %%zmm15, %%zmm\sum
      .else
      vfmadd231ps %%ymm15, %%ymm15, %%ymm\sum
      .endif
      .endr
      dec %[steps]
      jnz 1b
      vzeroupper)"
               : [steps] "+r"(steps)
               : [lanes] "n"(Lanes)
               : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                 "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
  return 12.0 * Lanes * kStepsInBurst;
}

Burst widest_burst() {
  if (__builtin_cpu_supports("avx512f")) return burst_of_lanes<16>;
  return __builtin_cpu_supports("fma") ? burst_of_lanes<8> : nullptr;
}

#elif defined(__aarch64__)

double burst_of_4_lanes() {
  int steps = kStepsInBurst;
  asm volatile(R"(
      .irp sum,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,31
      movi v\sum\().4s, #0
      .endr
  1:  .irp sum,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27
      fmla v\sum\().4s, v31.4s, v31.4s
      .endr
      subs %w[steps], %w[steps], #1
      b.ne 1b)"
               : [steps] "+r"(steps)
               :
               : "cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v16", "v17", "v18", "v19",
                 "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v31");
  return 20.0 * 4 * kStepsInBurst;
}

Burst widest_burst() { return burst_of_4_lanes; }

#else

Burst widest_burst() { return nullptr; }

#endif

// A burst's work is shared out over the slots that it spans.
WorkBySlot work_from(Nanoseconds origin, Burst burst) {
  WorkBySlot work{};
  for (Nanoseconds start = now() - origin; start < std::ssize(work) * kRateSlot;) {
    const double done = burst();
    const Nanoseconds end = std::max(now() - origin, start + 1);
    const double rate = done / static_cast<double>(end - start);
    for (Nanoseconds slot = start / kRateSlot; start < end && slot < std::ssize(work); ++slot) {
      const Nanoseconds until = std::min(end, (slot + 1) * kRateSlot);
      work.at(slot) += rate * static_cast<double>(until - start);
      start = until;
    }
  }
  return work;
}

}  // namespace

double measure_peak_rate(int threads) {
  const Burst burst = widest_burst();
  if (burst == nullptr) throw engine_error("the CPU has no fused multiply-add of vectors");
  const CpuSet cpus = allowed_cpus();
  std::vector<WorkBySlot> work(threads);
  std::vector<std::thread> adders;
  const Nanoseconds origin = now();
  for (std::size_t i = 0; i < work.size(); ++i) {
    adders.emplace_back([&, i] {
      // With no CPU to spare, the scheduler may leave two threads on one for the whole time.
      if (work.size() >= cpus.size()) std::ignore = try_to_pin({cpus[i % cpus.size()]}, gettid());
      work[i] = work_from(origin, burst);
    });
  }
  for (std::thread& adder : adders) adder.join();
  WorkBySlot total{};
  for (const WorkBySlot& own : work) std::ranges::transform(total, own, total.begin(), std::plus());
  return 2 * std::ranges::max(total) / to_seconds(kRateSlot);
}

}  // namespace nnlap
