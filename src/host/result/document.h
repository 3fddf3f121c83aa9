#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/base/version.h"
#include "core/plan/json_fields.h"
#include "host/result/findings.h"
#include "host/result/result.h"

// What the JSON writers share.
namespace nnlap::document {

using json_fields::Json;

inline constexpr int kSchema = 1;

template <typename Range, typename Convert>
Json array_of(const Range& range, const Convert& convert) {
  Json array = Json::array();
  for (const auto& element : range) array.push_back(convert(element));
  return array;
}

// What is not known has no key.
inline void add_text(Json& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

inline void add_error(Json& object, const Error& error) {
  object["error"] = error.message();
  add_text(object, "hint", error.hint());
}

inline void add_number(Json& object, const char* key, std::optional<double> number) {
  if (number) object[key] = *number;
}

inline void add_milliseconds(Json& object, const char* key, std::optional<double> nanoseconds) {
  if (nanoseconds) object[key] = to_milliseconds(*nanoseconds);
}

inline void add_ratio(Json& object, const RatioEstimate& estimate) {
  object["ratio"] = estimate.ratio;
  if (estimate.interval) object["ratio_ci95"] = {estimate.interval->low, estimate.interval->high};
}

inline void add_verdict(Json& object, Verdict verdict, const RatioEstimate& estimate) {
  object["verdict"] = name_of(verdict);
  if (verdict == Verdict::kUndecided) add_number(object, "within", bound_of(estimate));
}

// Whatever of these an accelerator has.
void add_accelerator(Json& object, const std::optional<Adapter>& adapter,
                     const std::optional<LegTimes>& legs);

void add_delegation(Json& object, const std::optional<Delegation>& delegation);

Json device_json(const DeviceInfo& device);
Json scenario_json(const Result& result);

// An outline leaves out the long lists: every run's time, each sample's costs, and fingerprints.
enum class Extent : std::uint8_t { kWhole, kOutline };

Json findings_json(const Findings& findings, Extent extent);
Json result_json(const Result& result, Extent extent);
Json plan_json(const PlanRecord& plan);
void add_planning(Json& document, const Findings& findings);
void add_tuning(Json& document, const Findings& findings);
void add_profile(Json& result, const Profile& profile);
void add_verdicts(Json& json, const Result& result, Extent extent);

// An ordered object copies its values whenever it grows, and a result may have millions of samples.
inline Json roomy_object() {
  constexpr std::size_t kMostKeys = 16;
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(kMostKeys);
  return object;
}

// With the schema and the version in front, unless `body` has a version of its own.
inline Json with_heading(Json body) {
  Json document = roomy_object();
  document.update({{"schema", kSchema}, {"nnlap", kVersion}});
  for (auto& [key, value] : body.get_ref<Json::object_t&>()) document[key] = std::move(value);
  return document;
}

inline std::string finish(Json body) { return json_fields::to_text(with_heading(std::move(body))); }

}  // namespace nnlap::document
