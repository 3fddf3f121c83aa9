#include "host/report/text/assumptions.h"

#include <algorithm>

#include "core/base/text.h"
#include "host/report/text/phrases.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostInHeadline = 4;

std::string and_the_rest(std::size_t count) {
  return count > kMostInHeadline ? fmt::format(", and {} more", count - kMostInHeadline) : "";
}

// A result that release 1 stored has the warning, but not the values.
std::string describe_assumed_values(const Result& result) {
  const std::string settings = describe_settings(result);
  if (!settings.empty()) return fmt::format(" (assuming {})", settings);
  return result.notices.has(WarningCode::kAssumedValue) ? " (a size assumed to be 1)" : "";
}

// The warning's own words are all that a stored result has of it.
std::string describe_assumed_dimensions(const Result& result) {
  const auto& warnings = result.notices.warnings;
  const auto warning = std::ranges::find(warnings, WarningCode::kAssumedDimension, &Warning::code);
  if (warning == warnings.end()) return "";
  return contains(warning->message, "taken at their bounds") ? " (free dimensions at their bounds)"
                                                             : " (free dimensions assumed to be 1)";
}

}  // namespace

std::string describe_settings(const Result& result) {
  std::vector<std::string> flags;
  for (std::size_t i = 0; i < result.inputs.size(); ++i) {
    const TensorRecord& input = result.inputs[i];
    if (input.assumed.empty()) continue;
    flags.push_back(fmt::format(
        "--input {}={}", input.name.empty() ? std::to_string(i) : input.name, input.assumed));
  }
  return join(std::span(flags).first(std::min(flags.size(), kMostInHeadline)), " ") +
         and_the_rest(flags.size());
}

std::string describe_outputs(const Result& result) {
  const std::span<const TensorRecord> outputs = result.outputs;
  return describe_shapes(outputs.first(std::min(outputs.size(), kMostInHeadline))) +
         and_the_rest(outputs.size());
}

std::string describe_assumptions(const Result& result, bool with_outputs) {
  const Notices& notices = result.notices;
  std::string text;
  if (notices.has(WarningCode::kSoftwareAdapter)) text += " (on a SOFTWARE adapter, not a GPU)";
  if (notices.has(WarningCode::kSlowBuild) && result.generation && result.generation->decoder) {
    text += fmt::format(" (a SLOW BUILD of {}, without {})", result.backend.spec.engine,
                        join(result.generation->decoder->unused_instructions));
  }
  if (notices.has(WarningCode::kMixedShapes)) text += " (among other shapes)";
  text += describe_assumed_dimensions(result) + describe_assumed_values(result);
  if (notices.has(WarningCode::kDataDependent)) {
    text += with_outputs && !result.outputs.empty()
                ? fmt::format(" (the work depends on the data; generated inputs gave output {})",
                              describe_outputs(result))
                : " (the work depends on the data, and the inputs were generated)";
  }
  if (notices.has(WarningCode::kNotDecoding))
    text += " (not decoding: each step feeds all the tokens again)";
  return text;
}

}  // namespace nnlap
