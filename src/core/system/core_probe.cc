#include "core/system/core_probe.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <utility>

#include "core/base/clock.h"

namespace nnlap {
namespace {

constexpr int kLoopIterations = 500;
constexpr int kProducts = 400;
constexpr std::size_t kTrials = 64;

// The typical trial is under 1% slower than the fastest on a core that is ours alone, and over 10%
// slower on a shared one.
constexpr double kSharedFrom = 0.04;

// On x86-64, where every core has three arithmetic units or more and takes three cycles to
// multiply, the two loops below take about as long as each other. A neighbour doubles only the
// first.
#ifdef __x86_64__
constexpr double kCrowdedFrom = 1.4;
#else
constexpr double kCrowdedFrom = std::numeric_limits<double>::infinity();
#endif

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

// Each product waits for the last, which leaves the core mostly idle and so follows only its clock.
[[gnu::noinline, gnu::aligned(64)]] void wait_on_products() {
  std::uint64_t value = 3;
  for (int i = 0; i < kProducts; ++i) {
    value *= value;
    asm volatile("" : "+r"(value));
  }
}

// The least difference that the clock can show; 52 ns on many phones.
Nanoseconds clock_step() {
  const Nanoseconds start = now();
  Nanoseconds later = now();
  while (later == start) later = now();
  return later - start;
}

}  // namespace

bool is_core_shared() {
  std::array<Nanoseconds, kTrials> busy{};
  std::array<Nanoseconds, kTrials> waiting{};
  for (std::size_t i = 0; i < kTrials; ++i) {
    busy.at(i) = time_of([] { fill_issue_ports(std::make_index_sequence<8>()); });
    waiting.at(i) = time_of(wait_on_products);
  }
  std::ranges::sort(busy);
  std::ranges::sort(waiting);
  const auto fastest = static_cast<double>(busy.front());
  const auto typical =
      static_cast<double>(busy[kTrials / 2] - std::min(clock_step(), clock_step()));
  return typical > (1 + kSharedFrom) * fastest ||
         typical > kCrowdedFrom * static_cast<double>(waiting[kTrials / 2]);
}

}  // namespace nnlap
