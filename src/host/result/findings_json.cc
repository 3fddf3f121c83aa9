#include "host/result/accuracy_json.h"
#include "host/result/document.h"
#include "host/result/json.h"

namespace nnlap {
namespace {

void add_further_ratio(document::Json& comparison, const char* key,
                       const std::optional<RatioEstimate>& estimate) {
  if (!estimate) return;
  document::add_verdict(comparison[key], estimate->verdict(), *estimate);
  document::add_ratio(comparison[key], *estimate);
}

document::Json comparison_json(const Comparison& comparison, std::span<const Result> results) {
  document::Json json{{"a", comparison.a}, {"b", comparison.b}};
  document::add_ratio(json, comparison.estimate);
  document::add_verdict(json, comparison.estimate.verdict(), comparison.estimate);
  json.update({{"paired", comparison.estimate.rounds > 0},
               {"rounds", comparison.estimate.rounds},
               {"heats", comparison.estimate.replicates}});
  add_further_ratio(json, "by_median", comparison.by_median);
  add_further_ratio(json, "prefill", comparison.prefill);
  add_further_ratio(json, "decode", comparison.decode);
  const auto& a = results[comparison.a].accuracy;
  const auto& b = results[comparison.b].accuracy;
  if (const auto difference = a && b ? difference_between(*a, *b) : std::nullopt)
    json["accuracy"] = document::difference_json(*difference);
  return json;
}

}  // namespace

document::Json document::findings_json(const Findings& findings, Extent extent) {
  Json json = roomy_object();
  add_text(json, "nnlap", findings.version);
  json["results"] =
      array_of(findings.results, [&](const Result& result) { return result_json(result, extent); });
  if (!findings.comparisons.empty()) {
    json["comparisons"] = array_of(findings.comparisons, [&](const Comparison& comparison) {
      return comparison_json(comparison, findings.results);
    });
  }
  if (findings.loss) add_error(json, *findings.loss);
  if (findings.winner) json["winner"] = *findings.winner;
  if (const Result* const result = findings.principal(); result != nullptr && result->backend.plan)
    json["plan"] = plan_json(*result->backend.plan);
  if (findings.planning) add_planning(json, findings);
  if (findings.tuning) add_tuning(json, findings);
  if (const auto& gate = findings.gate) {
    json["gate"] = {{"percent", gate->percent},
                    {"too_slow", gate->too_slow},
                    {"in_doubt", gate->in_doubt},
                    {"wrong", gate->wrong}};
  }
  if (const auto& invocation = findings.invocation) {
    json["invocation"] = {{"command", invocation->command},
                          {"folder", invocation->folder},
                          {"environment", invocation->environment},
                          {"date", invocation->date}};
  }
  return with_heading(std::move(json));
}

std::string to_json(const Findings& findings) {
  return json_fields::to_text(document::findings_json(findings, document::Extent::kWhole));
}

std::string to_json(const Error& error) {
  document::Json refusal{{"status", name_of(Status::kFailed)}};
  document::add_error(refusal, error);
  return document::finish({{"results", document::Json::array({refusal})}});
}

std::string json_string(std::string_view text) {
  return std::string(trim(json_fields::to_text(text)));
}

}  // namespace nnlap
