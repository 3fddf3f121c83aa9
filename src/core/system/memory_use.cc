#include "core/system/memory_use.h"

#include <sys/resource.h>

#include <algorithm>
#include <string>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/system/sysfs.h"

namespace nnlap {
namespace {

std::optional<std::int64_t> number_in(std::string_view text, std::string_view key) {
  const auto field = find_field(text, key);
  return field ? parse_integer(field->substr(0, field->find(' '))) : std::nullopt;
}

// Under version 2 of control groups. Cached files count as used, but give way.
std::optional<std::int64_t> room_in_control_group(const std::filesystem::path& group) {
  const auto read = [&](const char* name) {
    return read_sysfs(("fs/cgroup" / group.relative_path() / name).string()).value_or("");
  };
  const auto limit = parse_integer(read("memory.max"));
  if (!limit) return std::nullopt;
  const std::string use = read("memory.stat");
  return *limit - number_in(use, "anon").value_or(0) - number_in(use, "shmem").value_or(0);
}

}  // namespace

MemoryUse glance_at_memory_use() {
  const std::string status = read_optional_text("/proc/self/status").value_or("");
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {.rss_kb = number_in(status, "VmRSS").value_or(0),
          .peak_rss_kb = number_in(status, "VmHWM").value_or(0),
          .minor_faults = usage.ru_minflt,
          .major_faults = usage.ru_majflt};
}

MemoryUse read_memory_use() {
  const std::string rollup = read_optional_text("/proc/self/smaps_rollup").value_or("");
  MemoryUse use = glance_at_memory_use();
  use.rss_kb = number_in(rollup, "Rss").value_or(use.rss_kb);
  use.peak_rss_kb = std::max(use.rss_kb, use.peak_rss_kb);
  use.pss_kb = number_in(rollup, "Pss");
  return use;
}

std::int64_t read_free_memory_kb() {
  std::int64_t free =
      number_in(read_optional_text("/proc/meminfo").value_or(""), "MemAvailable").value_or(0);
  const std::string groups = read_optional_text("/proc/self/cgroup").value_or("");
  for (const std::string_view line : tokens(groups, "\n")) {
    if (!line.starts_with("0::")) continue;
    std::filesystem::path group;
    for (const std::filesystem::path& part : std::filesystem::path(line.substr(3))) {
      if (const auto room = room_in_control_group(group /= part))
        free = std::min(free, std::max<std::int64_t>(*room / 1024, 1));
    }
  }
  return free;
}

std::int64_t count_out_of_memory_kills() {
  return number_in(read_optional_text("/proc/vmstat").value_or(""), "oom_kill").value_or(0);
}

}  // namespace nnlap
