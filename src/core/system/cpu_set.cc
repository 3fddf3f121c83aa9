#include "core/system/cpu_set.h"

#include <sched.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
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

std::optional<CpuSet> parse_list(std::string_view list) {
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

}  // namespace

CpuSet allowed_cpus() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) {
    throw errno_error(Fault::kEngine, "cannot list the CPUs");
  }
  CpuSet cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

void pin_to(const CpuSet& cpus) {
  if (!try_to_pin(cpus))
    throw errno_error(Fault::kEngine, fmt::format("cannot pin to CPUs {}", format_cpus(cpus)));
}

bool try_to_pin(const CpuSet& cpus, int thread) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  return sched_setaffinity(thread, sizeof set, &set) == 0;
}

void move_to(const CpuSet& cpus) { const PinScope briefly(cpus); }

PinScope::PinScope(const CpuSet& cpus)
    : pinned_(sched_getaffinity(0, sizeof earlier_, &earlier_) == 0 && try_to_pin(cpus)) {}

PinScope::~PinScope() {
  if (pinned_) sched_setaffinity(0, sizeof earlier_, &earlier_);
}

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
  const auto cpus = text.starts_with("0x") ? parse_mask(text.substr(2)) : parse_list(text);
  if (cpus && usable(cpus)) return *cpus;

  const Error error =
      cpus ? usage_error("--cpus {}: the CPUs available are {}", request, format_cpus(available))
           : usage_error("--cpus {}: not a list or mask of CPUs", request);
  if (usable(parse_mask(text))) {
    throw error.with_hint(fmt::format("if that is a mask, as for taskset, write 0x{}", text));
  }
  throw error.with_hint("write a list (4-7 or 0,2), a mask (0xf0), big or little");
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
