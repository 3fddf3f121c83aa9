#include "host/result/reading.h"

namespace nnlap::reading {
namespace {

VariantRecord read_variant(const Json& json) {
  VariantRecord variant{.name = text_in(json, "name"), .recipe = text_in(json, "recipe")};
  fill(json, "bytes", variant.bytes);
  fill(json, "kept_in_float", variant.kept_in_float);
  fill(json, "error", variant.error);
  fill(json, "cached", variant.cached);
  return variant;
}

LayerRecord read_layer(const Json& json) {
  LayerRecord layer{.name = text_in(json, "name"), .type = text_in(json, "type")};
  fill(json, "error", layer.error);
  fill(json, "loss", layer.loss);
  fill_time(json, "time_ms", layer.time);
  fill(json, "kept_in_float", layer.kept_in_float);
  return layer;
}

}  // namespace

Tuning read_tuning(const Json& document, std::size_t results) {
  const Json& json = member(document, "tuning");
  const auto index_of = index_below(results, "result");
  const auto seconds = [&](const char* key) {
    return whole(detail(json, key, number_of).value_or(0) * kSecond);
  };
  Tuning tuning{.variants = field(json, "variants", list_of(read_variant)),
                .original = detail(json, "original", index_of),
                .confirmation = detail(json, "confirmation", read_ratio),
                .best_uniform = detail(json, "best_uniform", index_of),
                .pareto_front = details(json, "pareto_front", index_of),
                .layers = details(json, "layers", read_layer),
                .budget = seconds("budget_seconds"),
                .elapsed = seconds("seconds")};
  for (const Json& result : document["results"])
    tuning.variant_of.push_back(
        field(result, "variant", index_below(tuning.variants.size(), "variant")));
  fill(json, "accuracy_budget", tuning.accuracy_budget);
  fill(json, "why_no_winner", tuning.why_no_winner);
  fill(json, "model", tuning.model);
  fill(json, "plan", tuning.plan);
  fill(json, "recipe", tuning.recipe);
  fill(json, "vectors", tuning.vectors);
  fill(json, "report", tuning.report);
  fill(json, "calibration_samples", tuning.calibration_samples);
  fill(json, "judged_samples", tuning.judged_samples);
  fill(json, "resumed", tuning.resumed);
  fill(json, "skipped", tuning.skipped);
  return tuning;
}

}  // namespace nnlap::reading
