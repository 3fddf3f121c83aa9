#include "core/base/notices.h"

#include <algorithm>
#include <array>

namespace nnlap {

std::string_view name_of(WarningCode code) {
  constexpr auto kNames = std::to_array<std::string_view>({"assumed_dimension",
                                                           "assumed_value",
                                                           "mixed_shapes",
                                                           "few_samples",
                                                           "noisy",
                                                           "drift",
                                                           "busy",
                                                           "shared_core",
                                                           "governor",
                                                           "oversubscribed",
                                                           "threads",
                                                           "fallback",
                                                           "nan",
                                                           "differs",
                                                           "missed_deadlines",
                                                           "unpaired",
                                                           "cut_short",
                                                           "profiler_overhead",
                                                           "other_device",
                                                           "hot",
                                                           "throttled",
                                                           "software_adapter",
                                                           "linux_build",
                                                           "data_dependent",
                                                           "not_decoding",
                                                           "dump_failed",
                                                           "unsettled_budget",
                                                           "slow_build"});
  static_assert(kNames.size() == static_cast<std::size_t>(WarningCode::kSlowBuild) + 1);
  return kNames.at(static_cast<std::size_t>(code));
}

void Notices::warn(WarningCode code, std::string message, std::string remedy) {
  warnings.push_back({code, std::move(message), std::move(remedy)});
}

void Notices::note(std::string message) {
  if (std::ranges::count(notes, message) == 0) notes.push_back(std::move(message));
}

void Notices::add(const Notices& more) {
  warnings.insert(warnings.end(), more.warnings.begin(), more.warnings.end());
  for (const std::string& message : more.notes) note(message);
}

bool Notices::has(WarningCode code) const {
  return std::ranges::count(warnings, code, &Warning::code) != 0;
}

}  // namespace nnlap
