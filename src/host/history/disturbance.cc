#include "host/history/disturbance.h"

#include <fmt/format.h>

#include <algorithm>

namespace nnlap {
namespace {

// The most by which each disturbance is taken to slow a run. Other programs on the core or in its
// caches lengthen the CPU time too; waiting for a CPU does not.
constexpr double kMostFromSharing = 1.6;
constexpr double kMostFromThrottling = 2;
constexpr double kMostFromWaiting = 8;

// A neighbour on the core can do worse than that, but then spares a few runs.
constexpr double kMostFromSharingIfSomeEscape = 2.2;
constexpr double kEscaped = 1.15;

constexpr double kNotableWaiting = 1.05;

// Whether the slower side's runs spent longer off the CPU, and did no more work on it than sharing
// explains.
bool waited_for_cpu(const CellSide& slower, const CellSide& quicker, TimedPart part,
                    double factor) {
  const SideTimes& slow = *slower.times();
  const SideTimes& quick = *quicker.times();
  if (!slower.has_warning(WarningCode::kBusy) || !slow.cpu_time || !quick.cpu_time) return false;
  const double work = *slow.cpu_time / *quick.cpu_time;
  // CPU time is known only for whole runs, and waiting does not single out one part of them.
  const double whole = part == TimedPart::kWhole ? factor : slow.median / quick.median;
  if (factor > whole * kMostFromSharing) return false;
  const double waiting = whole / work;
  // While one thread waits for a CPU, the others spin.
  const auto& settings = slower.result().backend.settings;
  const double spinning = settings && settings->threads > 1 ? waiting : 1;
  return waiting > kNotableWaiting && factor <= kMostFromWaiting &&
         work <= kMostFromSharing * spinning;
}

}  // namespace

std::string explain_by_disturbance(const CellSide& before, const CellSide& after, TimedPart part,
                                   double ratio) {
  const CellSide& slower = ratio > 1 ? after : before;
  const CellSide& quicker = ratio > 1 ? before : after;
  const char* const side = ratio > 1 ? "new" : "old";
  const double factor = std::max(ratio, 1 / ratio);
  const auto alone_met = [&](WarningCode code) {
    return slower.has_warning(code) && !quicker.has_warning(code);
  };
  if (waited_for_cpu(slower, quicker, part, factor)) {
    return fmt::format(
        "the machine was busy, and the {} runs waited for a CPU; the ratio of CPU times is {:.2f}",
        side, *after.times()->cpu_time / *before.times()->cpu_time);
  }
  if (alone_met(WarningCode::kThrottled) && factor <= kMostFromThrottling)
    return fmt::format("only the {} runs were throttled for heat", side);
  const bool some_escaped = slower.times(part)->min <= kEscaped * quicker.times(part)->min;
  if (alone_met(WarningCode::kSharedCore) &&
      factor <= (some_escaped ? kMostFromSharingIfSomeEscape : kMostFromSharing))
    return fmt::format("only the {} runs shared their core with another hardware thread", side);
  return {};
}

}  // namespace nnlap
