#include "core/system/cpu_activity.h"

#include <unistd.h>

#include <string>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/system/sysfs.h"

namespace nnlap {
namespace {

enum Column : std::uint8_t { kUser, kNice, kSystem, kIdle, kIoWait, kIrq, kSoftIrq, kSteal };

}  // namespace

CpuActivity read_cpu_activity(const CpuSet& cpus) {
  const std::string stat = read_optional_text("/proc/stat").value_or("");
  const Nanoseconds tick = kSecond / sysconf(_SC_CLK_TCK);
  CpuActivity activity{.own = process_cpu_time()};
  for (const int cpu : cpus) {
    const auto columns = tokens(find_field(stat, "cpu" + std::to_string(cpu)).value_or(""));
    if (columns.size() <= kSteal) continue;
    const auto time = [&](Column column) {
      return parse_integer(columns[column]).value_or(0) * tick;
    };
    const Nanoseconds busy =
        time(kUser) + time(kNice) + time(kSystem) + time(kIrq) + time(kSoftIrq);
    activity.busy += busy;
    activity.stolen += time(kSteal);
    activity.total += busy + time(kIdle) + time(kIoWait) + time(kSteal);
  }
  return activity;
}

}  // namespace nnlap
