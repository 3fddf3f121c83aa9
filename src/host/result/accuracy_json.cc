#include "host/result/accuracy_json.h"

#include "core/base/text.h"

namespace nnlap::document {
namespace {

void add_share(Json& object, const char* key, const Share& share) {
  object[key] = share.value;
  if (share.interval) object["ci95"] = {share.interval->low, share.interval->high};
}

Json share_json(const Share& share) {
  Json json = Json::object();
  add_share(json, "value", share);
  return json;
}

// A float that is merely widened would be written with seventeen digits.
Json sample_score_json(float score) {
  if (score == 0 || score == 1) return static_cast<int>(score);
  return parse_real(fmt::format("{}", score)).value();
}

Json output_accuracy_json(const OutputAccuracy& output) {
  Json json{{"name", output.name}, {"metric", name_of(output.metric)}};
  add_share(json, "value", output.estimate);
  json["worst"] = output.worst;
  add_number(json, "cosine", output.cosine);
  add_number(json, "snr_db", output.decibels);
  return json;
}

Json budget_json(const BudgetVerdict& budget) {
  Json json{{"status", name_of(budget.status)}, {"limit", budget.limit}};
  add_text(json, "output", budget.output);
  json["allowed"] = budget.allowed;
  json["loss"] = share_json(budget.loss);
  if (budget.samples_needed) json["samples_needed"] = *budget.samples_needed;
  return json;
}

}  // namespace

Json accuracy_json(const Accuracy& accuracy, Extent extent) {
  Json json = roomy_object();
  json["metric"] = name_of(accuracy.metric);
  add_share(json, "value", accuracy.estimate);
  json["n"] = accuracy.n;
  json["available"] = accuracy.available;
  add_text(json, "output", accuracy.output);
  if (accuracy.top5) json["top5"] = share_json(*accuracy.top5);
  add_text(json, "original", accuracy.original);
  add_number(json, "of_original", accuracy.of_original);
  if (accuracy.drop) json["drop"] = share_json(*accuracy.drop);
  json["outputs"] = array_of(accuracy.outputs, output_accuracy_json);
  if (accuracy.budget) json["budget"] = budget_json(*accuracy.budget);
  json["samples_hash"] = accuracy.samples_hash;
  if (extent == Extent::kWhole && !accuracy.by_sample.empty())
    json["by_sample"] = array_of(accuracy.by_sample, sample_score_json);
  return json;
}

Json difference_json(const AccuracyDifference& difference) {
  Json json{{"metric", name_of(difference.metric)}};
  add_share(json, "difference", difference.estimate);
  json.update({{"n", difference.n}, {"paired", difference.paired}});
  return json;
}

}  // namespace nnlap::document
