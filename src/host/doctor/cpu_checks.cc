#include "host/doctor/cpu_checks.h"

#include <cmath>
#include <numeric>
#include <set>

namespace nnlap {
namespace {

std::string cpus_in_words(const CpuSet& cpus) {
  return (cpus.size() == 1 ? "CPU " : "CPUs ") + format_cpus(cpus);
}

// A thread that is pinned to all the CPUs cannot stray, so single ones are tried too.
Symptom try_cluster(Runner& runner, const Cluster& cluster, std::string_view alias) {
  Worker worker(runner);
  std::set<int> visited;
  for (const CpuSet& cpus :
       std::set<CpuSet>{cluster.cpus, {cluster.cpus.front()}, {cluster.cpus.back()}}) {
    const CpuSet found = worker.ask(protocol::TryCpus{cpus}).visited;
    if (found.empty() || !std::ranges::includes(cpus, found))
      throw engine_error("a worker that was pinned to {} ran on {}", cpus_in_words(cpus),
                         cpus_in_words(found));
    visited.insert(found.begin(), found.end());
  }
  std::string detail = "ran on " + cpus_in_words({visited.begin(), visited.end()});
  if (cluster.megahertz) detail += fmt::format(", of up to {:.2f} GHz", *cluster.megahertz / 1000);
  if (!alias.empty()) detail += fmt::format("; this is --cpus {}", alias);
  return passed(detail);
}

Symptom try_clock_steps(Runner& runner) {
  // A thousandth of a run of 10 ms. Small models are a hundred times quicker than that.
  constexpr Nanoseconds kCoarsest = 10'000;
  const protocol::ClockSurvey clock = runner.ask(protocol::SurveyClock{});
  if (clock.went_back) throw engine_error("the monotonic clock went backwards");
  if (clock.resolution == 0) throw engine_error("the monotonic clock stands still");
  const std::string figures = fmt::format("its least step is {} ns, and a reading takes {:.0f} ns",
                                          clock.resolution, clock.cost);
  if (clock.resolution > kCoarsest || clock.cost > kCoarsest) {
    throw engine_error("too coarse: {}", figures)
        .with_hint(
            "trust only times of a hundred such steps or more; a kernel with high-resolution "
            "timers, or a better clocksource, mends it");
  }
  return passed("monotonic; " + figures);
}

// The device's clock read `device` when ours read `host`, give or take `doubt`.
struct ClockPair {
  Nanoseconds device = 0;
  Nanoseconds host = 0;
  Nanoseconds doubt = std::numeric_limits<Nanoseconds>::max();
};

ClockPair read_both_clocks(Runner& runner) {
  constexpr int kTries = 5;
  ClockPair best;
  for (int i = 0; i < kTries; ++i) {
    const Nanoseconds asked = now();
    const Nanoseconds device = runner.ask(protocol::ReadClock{}).time;
    const Nanoseconds doubt = (now() - asked) / 2;
    if (doubt < best.doubt) best = {device, asked + doubt, doubt};
  }
  return best;
}

// A slow link widens the doubt, and so can never fail a good clock.
Symptom try_clock_rate(Runner& runner) {
  constexpr double kMostError = 0.002;  // NTP may slew either clock by 0.05%.
  constexpr Nanoseconds kBetweenReadings = 250 * kMillisecond;
  constexpr Nanoseconds kLongest = 1500 * kMillisecond;
  const ClockPair first = read_both_clocks(runner);
  double error = 0;
  double doubt = 1;
  for (Nanoseconds span = 0; doubt > kMostError / 2 && span < kLongest;) {
    wait_until_readable(-1, kBetweenReadings);
    const ClockPair last = read_both_clocks(runner);
    span = last.host - first.host;
    error = (static_cast<double>(last.device - first.device) / static_cast<double>(span)) - 1;
    doubt = static_cast<double>(first.doubt + last.doubt) / static_cast<double>(span);
  }
  if (std::abs(error) - doubt > kMostError) {
    throw engine_error("it runs {:.1f}% {} than this machine's, and so every time is wrong",
                       100 * std::abs(error), error > 0 ? "faster" : "slower");
  }
  return passed(fmt::format("within {:.2f}% of this machine's",
                            std::ceil(1e4 * (std::abs(error) + doubt)) / 100));
}

}  // namespace

void check_pinning(Checklist& list, Runner& runner) {
  const std::vector<Cluster>& clusters = runner.device().clusters;
  for (const Cluster& cluster : clusters) {
    std::string_view alias;
    if (clusters.size() > 1 && &cluster == &clusters.front()) alias = "little";
    if (clusters.size() > 1 && &cluster == &clusters.back()) alias = "big";
    list.attempt("pinning to " + format_cpus(cluster.cpus),
                 "choose other CPUs, or leave --cpus and cpus= out; a sandbox may forbid pinning",
                 [&] { return try_cluster(runner, cluster, alias); });
  }
}

void check_clock(Checklist& list, Runner& runner) {
  constexpr std::string_view kRemedy =
      "trust no time from this device until its clock is mended: see its kernel's clocksource, or "
      "the timer's frequency in its firmware";
  list.attempt("clock", kRemedy, [&] { return try_clock_steps(runner); });
  // This machine's clock cannot be a check on itself.
  if (!runner.address().is_local())
    list.attempt("clock rate", kRemedy, [&] { return try_clock_rate(runner); });
}

}  // namespace nnlap
