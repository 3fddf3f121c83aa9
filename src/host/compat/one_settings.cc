#include "host/compat/one_settings.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "host/compat/flags.h"
#include "host/compat/measuring.h"

namespace nnlap::compat {

namespace {

bool chooses_backends(const std::string& key) {
  return key == "BACKENDS" || key == "EXECUTOR" || key == "NUM_THREADS" || key == "FP16_ENABLE" ||
         key.starts_with("OP_BACKEND_");
}

}  // namespace

OneSettings::OneSettings(const Workload& workload) : apply_(true) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string key(split(*entry, '=').front());
    if (const auto value = read_variable(key)) values_[key] = *value;
  }
  if (!workload.package) return;
  // A package is someone else's file, so it may neither write files nor name a library.
  for (const auto& [key, value] : workload.package->config) {
    if (value.empty() || values_.contains(key)) continue;
    if (chooses_backends(key) && !contains(value, ",")) {
      values_[key] = value;
    } else {
      warn(fmt::format("the package's setting {} is not applied; the environment's would be", key));
    }
  }
}

bool OneSettings::has_any() const {
  return values_.contains("USE_SCHEDULER") || std::ranges::any_of(values_, [](const auto& entry) {
           return chooses_backends(entry.first);
         });
}

std::optional<std::string> OneSettings::find(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

bool OneSettings::is_on(const std::string& key) const {
  constexpr auto kOff = std::to_array<std::string_view>({"0", "OFF", "FALSE", "N", "NO"});
  const std::string value = find(key).value_or("0");
  if (std::ranges::count(kOff, value) != 0) return false;
  if (std::ranges::count(kOff, uppercase(value)) != 0)
    throw usage_error("{}={} would mean true to onert", key, value).with_hint("write 0 or 1");
  return true;
}

std::optional<int> OneSettings::find_number(const std::string& key) const {
  const auto text = find(key);
  if (!text) return std::nullopt;
  const auto number = parse_integer(*text);
  if (!number || !std::in_range<int>(*number))
    throw usage_error("{} must be a whole number, not '{}'", key, *text);
  return static_cast<int>(*number);
}

std::map<std::string, std::string> OneSettings::starting_with(std::string_view prefix) const {
  std::map<std::string, std::string> found;
  for (const auto& [key, value] : values_) {
    if (key.starts_with(prefix)) found[key.substr(prefix.size())] = value;
  }
  return found;
}

}  // namespace nnlap::compat
