#include "core/system/cpu_set.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/system/paused_cores.h"
#include "core/system/sysfs.h"

namespace nnlap {
namespace {

std::optional<CpuSet> parse_mask(std::string_view digits) {
  CpuSet cpus;
  for (std::size_t place = 0; place < digits.size(); ++place) {
    const auto digit = parse_unsigned(digits.substr(digits.size() - 1 - place, 1), 16);
    if (!digit) return std::nullopt;
    for (unsigned bit = 0; bit < 4; ++bit) {
      if (((*digit >> bit) & 1U) != 0) cpus.push_back(static_cast<int>((place * 4) + bit));
    }
  }
  return cpus;
}

cpu_set_t to_mask(const CpuSet& cpus) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int cpu : cpus) CPU_SET(cpu, &mask);
  return mask;
}

bool set_mask(const cpu_set_t& mask, int thread = 0) {
  return sched_setaffinity(thread, sizeof mask, &mask) == 0;
}

std::atomic<std::uint64_t>& broken_pins() {
  static std::atomic<std::uint64_t> count;
  return count;
}

// This thread's allowed CPUs, for a PinScope, which has no time to read files.
std::optional<cpu_set_t>& remembered_mask() {
  thread_local std::optional<cpu_set_t> mask;
  return mask;
}

bool save_mask(cpu_set_t& saved) {
  if (!cores_can_pause()) return sched_getaffinity(0, sizeof saved, &saved) == 0;
  std::optional<cpu_set_t>& remembered = remembered_mask();
  if (!remembered) remembered = to_mask(allowed_cpus());
  saved = *remembered;
  return true;
}

}  // namespace

CpuSet allowed_cpus() { return stored_mask(gettid()).value_or(running_cpus()); }

CpuSet running_cpus() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) {
    throw errno_error(Fault::kEngine, "cannot list the CPUs");
  }
  CpuSet cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus;
}

void pin_to(const CpuSet& cpus) {
  if (!cores_can_pause()) {
    if (try_to_pin(cpus)) return;
    throw errno_error(Fault::kEngine, fmt::format("cannot pin to CPUs {}", format_cpus(cpus)));
  }
  // The kernel may accept a mask and store only a part.
  const auto pin_whole = [&] {
    return try_to_pin(cpus) && stored_mask(gettid()).value_or(cpus) == cpus;
  };
  if (pin_whole()) return;
  for (const std::size_t count : {std::size_t{1}, cpus.size()}) {
    if (!wake(cpus, count)) break;
    if (pin_whole()) return;
  }
  throw refusal_to_pin(cpus);
}

bool try_to_pin(const CpuSet& cpus, int thread) {
  if (thread == 0) remembered_mask().reset();
  return set_mask(to_mask(cpus), thread);
}

void move_to(const CpuSet& cpus) {
  if (cpu_set_t earlier; save_mask(earlier) && set_mask(to_mask(cpus))) set_mask(earlier);
}

PinScope::PinScope(const CpuSet& cpus)
    : cpus_(&cpus), pinned_(save_mask(earlier_) && set_mask(to_mask(cpus))) {}

PinScope::~PinScope() {
  if (cores_can_pause() && !(pinned_ && std::ranges::binary_search(*cpus_, sched_getcpu())))
    ++broken_pins();
  if (pinned_) set_mask(earlier_);
}

std::uint64_t PinScope::count_broken() { return broken_pins(); }

std::vector<Cluster> clusters_of(const CpuSet& cpus) {
  // The favoured cores of a PC's processor clock a few percent higher, but are of the same kind.
  constexpr double kAlike = 1.1;
  std::map<std::pair<double, double>, CpuSet> by_strength;
  for (const int cpu : cpus) {
    const auto number = [cpu](std::string_view name) {
      return parse_real(read_cpu_attribute(cpu, name).value_or("")).value_or(0);
    };
    by_strength[{number("cpu_capacity"), number("cpufreq/cpuinfo_max_freq")}].push_back(cpu);
  }
  std::vector<Cluster> clusters;
  std::pair<double, double> weakest;
  for (const auto& [strength, members] : by_strength) {
    if (clusters.empty() || strength.first > kAlike * weakest.first ||
        strength.second > kAlike * weakest.second) {
      clusters.emplace_back();
      weakest = strength;
    }
    Cluster& cluster = clusters.back();
    cluster.cpus.insert(cluster.cpus.end(), members.begin(), members.end());
    std::ranges::sort(cluster.cpus);
    if (strength.second > 0) cluster.megahertz = strength.second / 1000;
  }
  return clusters;
}

CpuSet select_cpus(std::string_view request) {
  return select_cpus(request, clusters_of(allowed_cpus()));
}

CpuSet select_cpus(std::string_view request, std::span<const Cluster> clusters) {
  CpuSet available;
  for (const Cluster& cluster : clusters)
    available.insert(available.end(), cluster.cpus.begin(), cluster.cpus.end());
  std::ranges::sort(available);
  const std::string text = lowercase(trim(request));
  if (text == "big" || text == "little") {
    if (clusters.size() < 2) {
      throw usage_error("--cpus {}: the cores of this device ({}) are all of one kind", text,
                        format_cpus(available))
          .with_hint("name cores by number, or leave --cpus out");
    }
    return text == "big" ? clusters.back().cpus : clusters.front().cpus;
  }

  const auto usable = [&](const std::optional<CpuSet>& cpus) {
    return cpus && !cpus->empty() && std::ranges::includes(available, *cpus);
  };
  const auto cpus = text.starts_with("0x") ? parse_mask(text.substr(2)) : parse_cpu_list(text);
  if (cpus && usable(cpus)) return *cpus;

  const Error error =
      cpus ? usage_error("--cpus {}: the CPUs available are {}", request, format_cpus(available))
           : usage_error("--cpus {}: not a list or mask of CPUs", request);
  if (usable(parse_mask(text))) {
    throw error.with_hint(fmt::format("if that is a mask, as for taskset, write 0x{}", text));
  }
  throw error.with_hint("write a list (4-7 or 0,2), a mask (0xf0), big or little");
}

std::optional<CpuSet> parse_cpu_list(std::string_view list) {
  std::set<int> cpus;
  for (const std::string_view item : split(list, ',')) {
    const auto ends = split(item, '-');
    const auto first = parse_unsigned(trim(ends.front()));
    const auto last = parse_unsigned(trim(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= CPU_SETSIZE) {
      return std::nullopt;
    }
    for (auto cpu = *first; cpu <= *last; ++cpu) cpus.insert(static_cast<int>(cpu));
  }
  return CpuSet(cpus.begin(), cpus.end());
}

std::string format_cpus(std::span<const int> cpus) {
  std::vector<std::string> runs;
  for (std::size_t first = 0; first < cpus.size();) {
    std::size_t last = first;
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(cpus[first])
                                 : fmt::format("{}-{}", cpus[first], cpus[last]));
    first = last + 1;
  }
  return join(runs, ",");
}

}  // namespace nnlap
