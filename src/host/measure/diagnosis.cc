#include "host/measure/diagnosis.h"

#include <cmath>

#include "core/base/text.h"
#include "core/plan/routine_fallback.h"
#include "host/measure/timing.h"

namespace nnlap {
namespace {

constexpr std::int64_t kFewSamples = 10;
constexpr double kNoisyReach = 0.03;
constexpr double kNotableDrift = 0.03;

constexpr double kHeavyOverhead = 1.25;
constexpr double kBusyShare = 0.20;
constexpr double kStolenShare = 0.05;
// The kernel counts in steps of 10 ms, so a shorter look tells nothing.
constexpr Nanoseconds kLeastObservedTime = 200 * kMillisecond;

double percent(double fraction) { return 100 * fraction; }

// Then the median moves with the samples that a stretch drew, however quiet the machine is.
bool samples_differ_in_cost(const Timing& timing) {
  constexpr double kWideSpread = 2;
  std::vector<double> costs;
  for (const SampleCost& cost : timing.by_sample) costs.push_back(cost.quick);
  return !costs.empty() && quantile(costs, 0.75) > kWideSpread * quantile(costs, 0.25);
}

}  // namespace

void diagnose_timing(const Timing& timing, Notices& notices) {
  const Summary& summary = timing.summary;
  if (summary.n < kFewSamples) {
    notices.warn(WarningCode::kFewSamples,
                 fmt::format("the median rests on only {}", count_of(summary.n, "run")),
                 "measure more, with --runs or --time");
    return;
  }
  const double reach =
      timing.within_run_interval.value_or(Interval{}).relative_reach(summary.median);
  const bool growth_explains_it =
      timing.sequence && timing.sequence->grows && summary.n < kFewSamples * timing.sequence->steps;
  if (timing.drift && std::abs(*timing.drift - 1) > kNotableDrift) {
    const bool slower = *timing.drift > 1;
    notices.warn(
        WarningCode::kDrift,
        fmt::format("the last runs took {:.0f}% {} time than the first",
                    percent(std::abs(*timing.drift - 1)), slower ? "more" : "less"),
        slower ? "let the device cool, and stop other work" : "warm up for longer, with --warmup");
  } else if (reach > kNoisyReach && !growth_explains_it) {
    notices.warn(
        WarningCode::kNoisy,
        fmt::format("the median moved by {:.0f}% between stretches of this run", percent(reach)),
        samples_differ_in_cost(timing)
            ? "the samples differ in cost, so go by the mean, or measure for longer with --time"
            : "stop other work, pin with --cpus, or measure for longer with --time");
  }
  diagnose_shared_core(timing.shared_core_fraction, notices);
}

void diagnose_shared_core(double fraction, Notices& notices) {
  if (fraction > kMostlyShared) {
    notices.warn(
        WarningCode::kSharedCore,
        fmt::format("another hardware thread was using the core during {:.0f}% of the runs, "
                    "so they may be slower than on an idle machine",
                    percent(fraction)),
        "stop other work; in a virtual machine, measure again or take dedicated cores");
  }
}

void diagnose_throttling(std::span<const protocol::Block> blocks, Notices& notices) {
  std::int64_t runs = 0;
  std::int64_t all = 0;
  for (const protocol::Block& block : blocks) {
    all += std::ssize(block.times);
    runs += block.throttled ? std::ssize(block.times) : 0;
  }
  if (runs == 0) return;
  notices.warn(
      WarningCode::kThrottled,
      fmt::format(
          "the system was slowing or pausing the CPUs, as it does for heat, during {} of {}", runs,
          count_of(all, "run")),
      "for the cool device's time, lower --cool-down, or measure for less long or with --delay");
}

void diagnose_profile(const Profile& profile, std::span<const protocol::Block> blocks,
                      Notices& notices) {
  if (!notices.has(WarningCode::kThrottled) &&
      std::ranges::any_of(blocks, &protocol::Block::throttled)) {
    notices.warn(
        WarningCode::kThrottled,
        "the system was slowing or pausing the CPUs, as it does for heat, during the profiled runs",
        "trust the operators' shares more than their times, or profile fewer --runs");
  }
  const RatioEstimate overhead = profile.overhead.value_or(RatioEstimate{});
  if (overhead.ratio < kHeavyOverhead || overhead.verdict() != Verdict::kSlower) return;
  notices.warn(
      WarningCode::kProfilerOverhead,
      fmt::format("with the profiler on, a run takes {:.1f} times as long", overhead.ratio),
      "quick operators look slower than they are; trust the order of the slow ones");
}

void diagnose_scenario(const Timing& timing, const Scenario& scenario, Notices& notices) {
  if (scenario.sustained && timing.stop_reason == StopReason::kLimit) {
    notices.warn(
        WarningCode::kCutShort,
        fmt::format("it was sustained for only {:.0f} s, by when there were too many runs to keep",
                    to_seconds(static_cast<double>(timing.windows.back().end))),
        "slow the runs down with --rate, or give a larger input");
  }
  if (!timing.deadlines || timing.deadlines->missed == 0) return;
  const bool overloaded = timing.deadlines->service_median > static_cast<double>(scenario.period());
  notices.warn(
      WarningCode::kMissedDeadlines,
      fmt::format("{} of {} missed the deadline{}", timing.deadlines->missed,
                  count_of(timing.summary.n, "run"),
                  overloaded
                      ? "; it cannot keep up, so its latency grows for as long as it is measured"
                      : ""),
      "lower --rate, or try other backends and threads with `nnlap compare`");
}

void diagnose_load(const CpuActivity& activity, const DeviceInfo& device, Notices& notices) {
  const std::int64_t cpus = std::ssize(device.cpus);
  if (activity.total < kLeastObservedTime * cpus) return;
  const auto share = [&](Nanoseconds time) {
    return static_cast<double>(time) / static_cast<double>(activity.total);
  };
  if (const double others = share(activity.busy - activity.own); others > kBusyShare) {
    notices.warn(WarningCode::kBusy,
                 fmt::format("other programs used {:.0f}% of the {} during the runs",
                             percent(others), count_of(cpus, "CPU")),
                 "stop them, or choose idle cores with --cpus");
  } else if (share(activity.stolen) > kStolenShare) {
    notices.warn(WarningCode::kBusy,
                 fmt::format("the hypervisor gave {:.0f}% of the CPU time to other guests",
                             percent(share(activity.stolen))),
                 "measure again, or take dedicated cores");
  }
}

void diagnose_threads(const BackendSpec& asked, const EffectiveSettings& effective,
                      Notices& notices) {
  if (effective.threads != asked.thread_count()) {
    notices.warn(WarningCode::kThreads,
                 fmt::format("{} used {}, not the {} asked for", asked.name(),
                             count_of(effective.threads, "thread"), asked.thread_count()),
                 "read the time as that of the threads used, or hold it to fewer CPUs with cpus=");
  }
}

void diagnose_settings(const EffectiveSettings& effective, int streams, const DeviceInfo& device,
                       Notices& notices) {
  if (effective.threads * streams > std::ssize(device.cpus)) {
    notices.warn(WarningCode::kOversubscribed,
                 fmt::format("{} threads shared {}", effective.threads * streams,
                             count_of(std::ssize(device.cpus), "CPU")),
                 streams > 1 ? "use fewer streams or threads, or allow more CPUs"
                             : "use threads=all, or allow more CPUs");
  }
  if (device.runs_linux_build) {
    notices.warn(WarningCode::kLinuxBuild,
                 "this is the engine's Linux build, on the CPU only; an app has the Android build, "
                 "whose time may differ",
                 android::kHowToGetNativeKit);
  }
  for (const std::string& governor : device.governors) {
    if (governor == "performance" || governor == "userspace") continue;
    notices.warn(WarningCode::kGovernor,
                 fmt::format("the '{}' governor may hold the CPU below its full speed", governor),
                 device.android.empty()
                     ? "for the best case, run `sudo cpupower frequency-set -g performance`"
                     : "an app meets the same; for steadier clocks, add --fixed-performance");
  }
}

void diagnose_adapters(std::span<const Adapter> adapters, Notices& notices) {
  for (const Adapter& adapter : adapters) {
    if (!adapter.software) continue;
    notices.warn(
        WarningCode::kSoftwareAdapter,
        fmt::format("{} is a software adapter, so this is the CPU imitating a GPU", adapter.name),
        "the time says nothing of any GPU; measure on one, with its driver installed");
  }
}

void diagnose_fallback(const EffectiveSettings& effective, std::string_view where,
                       Notices& notices) {
  const auto& delegation = effective.delegation;
  if (!delegation || delegation->delegated == delegation->operators) return;
  if (effective.details.contains(kRoutineFallback)) return;
  notices.warn(
      WarningCode::kFallback,
      fmt::format(
          "{}{} of {} fell back from {} to the engine's own CPU kernels{}", where,
          delegation->operators - delegation->delegated,
          count_of(delegation->operators, "operator"), delegation->delegate,
          delegation->causes.empty() ? "" : ", because of " + join(delegation->causes, "; ")),
      delegation->remedy.empty() ? "none is needed if the application runs it the same way"
                                 : delegation->remedy);
}

}  // namespace nnlap
