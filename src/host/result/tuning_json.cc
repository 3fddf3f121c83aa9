#include "host/result/document.h"

namespace nnlap::document {
namespace {

Json variant_json(const VariantRecord& variant) {
  Json json{{"name", variant.name}};
  add_text(json, "recipe", variant.recipe);
  add_text(json, "error", variant.error);
  if (variant.error.empty()) json["bytes"] = variant.bytes;
  json.update({{"kept_in_float", variant.kept_in_float}, {"cached", variant.cached}});
  return json;
}

Json layer_json(const LayerRecord& layer) {
  Json json{{"name", layer.name}, {"type", layer.type}};
  add_number(json, "error", layer.error);
  add_number(json, "loss", layer.loss);
  add_milliseconds(json, "time_ms", layer.time);
  json["kept_in_float"] = layer.kept_in_float;
  return json;
}

}  // namespace

void add_tuning(Json& document, const Findings& findings) {
  const Tuning& tuning = *findings.tuning;
  for (std::size_t i = 0; i < findings.results.size(); ++i)
    document["results"][i]["variant"] = tuning.variant_of[i];
  Json& json = document["tuning"] = Json::object();
  add_text(json, "model", tuning.model);
  add_text(json, "plan", tuning.plan);
  add_text(json, "recipe", tuning.recipe);
  add_text(json, "vectors", tuning.vectors);
  add_text(json, "report", tuning.report);
  if (const auto speedup = findings.tuned_speedup()) {
    json["speedup_over_original"] = speedup->ratio;
    if (speedup->interval) json["speedup_ci95"] = {speedup->interval->low, speedup->interval->high};
  }
  if (const auto& confirmation = tuning.confirmation) {
    add_ratio(json["confirmation"], *confirmation);
    add_verdict(json["confirmation"], confirmation->verdict(), *confirmation);
    json["confirmation"]["rounds"] = confirmation->rounds;
  }
  if (tuning.original) json["original"] = *tuning.original;
  if (tuning.best_uniform) json["best_uniform"] = *tuning.best_uniform;
  add_text(json, "accuracy_budget", tuning.accuracy_budget);
  add_text(json, "why_no_winner", tuning.why_no_winner);
  json.update({{"pareto_front", tuning.pareto_front},
               {"variants", array_of(tuning.variants, variant_json)},
               {"layers", array_of(tuning.layers, layer_json)},
               {"calibration_samples", tuning.calibration_samples},
               {"judged_samples", tuning.judged_samples},
               {"resumed", tuning.resumed},
               {"skipped", tuning.skipped},
               {"budget_seconds", to_seconds(static_cast<double>(tuning.budget))},
               {"seconds", to_seconds(static_cast<double>(tuning.elapsed))}});
}

}  // namespace nnlap::document
