#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace nnlap {

// The trimmed text of a file under /sys, if it can be read. NNLAP_SYSFS names a folder to read in
// place of /sys.
std::optional<std::string> read_sysfs(std::string_view path);

// As read_sysfs, for a file under /sys/devices/system/cpu/cpuN.
std::optional<std::string> read_cpu_attribute(int cpu, std::string_view name);

// What follows `key` and its colon or spaces, on the first line of `text` that starts with it.
// This is the layout of most files under /proc.
std::optional<std::string_view> find_field(std::string_view text, std::string_view key);

}  // namespace nnlap
