#include "core/system/sysfs.h"

#include <fmt/core.h>

#include <cstdlib>

#include "core/base/file.h"
#include "core/base/text.h"

namespace nnlap {

std::optional<std::string> read_sysfs(std::string_view path) {
  const char* const root = std::getenv("NNLAP_SYSFS");
  const auto text = read_optional_text(fmt::format("{}/{}", root != nullptr ? root : "/sys", path));
  if (!text) return std::nullopt;
  return std::string(trim(*text));
}

std::optional<std::string> read_cpu_attribute(int cpu, std::string_view name) {
  return read_sysfs(fmt::format("devices/system/cpu/cpu{}/{}", cpu, name));
}

std::optional<std::string_view> find_field(std::string_view text, std::string_view key) {
  for (std::string_view line : split(text, '\n')) {
    if (!line.starts_with(key)) continue;
    line.remove_prefix(key.size());
    const std::size_t value = line.find_first_not_of(" \t:");
    if (value != 0 && value != std::string_view::npos) return trim(line.substr(value));
  }
  return std::nullopt;
}

}  // namespace nnlap
