#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nnlap {

// A reason to read a result with care. docs/results.md lists them.
enum class WarningCode : std::uint8_t {
  kAssumedDimension,
  kAssumedValue,
  kMixedShapes,
  kFewSamples,
  kNoisy,
  kDrift,
  kBusy,
  kSharedCore,
  kGovernor,
  kOversubscribed,
  kThreads,
  kFallback,
  kNan,
  kDiffers,
  kMissedDeadlines,
  kUnpaired,
  kCutShort,
  kProfilerOverhead,
  kOtherDevice,
  kHot,
  kThrottled,
  kSoftwareAdapter,
  kLinuxBuild,
  kDataDependent,
  kNotDecoding,
  kDumpFailed,
  kUnsettledBudget,
  kSlowBuild,
};

// The code's name in a result document.
std::string_view name_of(WarningCode code);

struct Warning {
  WarningCode code;
  std::string message;
  std::string remedy;
};

// What the user should hear beside a result. A note tells of a choice that was made for them.
struct Notices {
  std::vector<Warning> warnings;
  std::vector<std::string> notes;

  void warn(WarningCode code, std::string message, std::string remedy);
  void note(std::string message);  // A repeat is dropped.
  void add(const Notices& more);
  bool has(WarningCode code) const;
};

}  // namespace nnlap
