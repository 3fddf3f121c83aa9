#include "system/core_probe.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace nnlap {
namespace {

constexpr int kLoopIterations = 500;
constexpr std::size_t kTrials = 64;

// The typical trial is under 1% slower than the fastest on a core that is ours alone, and over 10%
// slower on a shared one.
constexpr double kSharedFrom = 0.04;

// Each lane is a chain of its own, so that a core can issue several at once.
template <std::size_t... Lane>
[[gnu::noinline, gnu::aligned(64)]] void fill_issue_ports(std::index_sequence<Lane...> /*lanes*/) {
  std::array<std::uint64_t, sizeof...(Lane)> values{};
  const auto step = [](std::uint64_t& value) {
    value ^= 1U;
    asm volatile("" : "+r"(value));  // Stops the compiler from folding or vectorising the work.
  };
  for (int i = 0; i < kLoopIterations; ++i) (step(std::get<Lane>(values)), ...);
}

// The least difference that the clock can show; 52 ns on many phones.
Nanoseconds clock_step() {
  const Nanoseconds start = now();
  Nanoseconds later = now();
  while (later == start) later = now();
  return later - start;
}

}  // namespace

CoreProbe probe_core() {
  std::array<Nanoseconds, kTrials> trials{};
  for (Nanoseconds& trial : trials) {
    trial = time_of([] { fill_issue_ports(std::make_index_sequence<8>()); });
  }
  std::ranges::sort(trials);
  const Nanoseconds fastest = trials.front();
  const Nanoseconds typical = trials[kTrials / 2];
  const Nanoseconds beyond_rounding = typical - fastest - std::min(clock_step(), clock_step());
  return {static_cast<double>(beyond_rounding) > kSharedFrom * static_cast<double>(fastest),
          fastest, typical};
}

}  // namespace nnlap
