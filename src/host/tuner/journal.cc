#include "host/tuner/journal.h"

#include "core/base/atomic_file.h"
#include "core/base/hash.h"
#include "host/result/document.h"
#include "host/result/reading.h"

namespace nnlap {

std::filesystem::path Journal::path_of(const TunedCandidate& candidate) const {
  const std::string key = fmt::format("{}\n{}\n{}\n{}", kVersion, conditions_,
                                      candidate.variant->blank.model.hash, candidate.label());
  return cache_folder() / "tuning" / (hash_of_text(key) + ".json");
}

bool Journal::recall(TunedCandidate& candidate) const {
  if (start_afresh_ || candidate.untimed.error) return false;
  try {
    const auto json = json_fields::read_file(path_of(candidate), limits::kDataBytes);
    Result earlier = json_fields::field(json, "result", reading::read_result);
    const RatioEstimate pace = json_fields::field(json, "pace", reading::read_ratio);
    if (!earlier.timing) return false;
    if (!candidate.verdicts.accuracy) {
      candidate.verdicts.accuracy = std::move(earlier.accuracy);
      candidate.accuracy_is_recalled = true;
    }
    if (!candidate.pace) {
      earlier.model = candidate.variant->blank.model;
      candidate.timed = std::move(earlier);
      candidate.pace = pace;
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

void Journal::record(const TunedCandidate& candidate) const {
  if (!candidate.is_timed()) return;
  Result result = *candidate.timed;
  result.accuracy = candidate.verdicts.accuracy;
  document::Json json{{"result", document::result_json(result, document::Extent::kWhole)}};
  document::add_ratio(json["pace"], *candidate.pace);
  json["pace"]["rounds"] = candidate.pace->rounds;
  try {
    const std::filesystem::path path = path_of(candidate);
    create_directories(path.parent_path());
    replace_file(path, json_fields::to_text(json, -1));
  } catch (const std::exception&) {
    return;  // The next command measures it again.
  }
}

}  // namespace nnlap
