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

std::int64_t count_out_of_memory_kills() {
  return number_in(read_optional_text("/proc/vmstat").value_or(""), "oom_kill").value_or(0);
}

}  // namespace nnlap
