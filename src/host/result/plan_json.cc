#include "host/result/document.h"

namespace nnlap::document {
namespace {

Json segment_record_json(const SegmentRecord& segment) {
  Json json{{"backend", segment.backend.text()},
            {"operators", segment.operators},
            {"worker", segment.lane}};
  add_text(json, "version", segment.engine.version);
  add_text(json, "precision", segment.precision);
  if (segment.settings) add_delegation(json, segment.settings->delegation);
  add_accelerator(json, segment.engine.adapter, segment.legs);
  if (segment.settings) json["threads"] = segment.settings->threads;
  if (segment.settings && !segment.settings->cpus.empty()) json["cpus"] = segment.settings->cpus;
  add_milliseconds(json, "predicted_ms", segment.predicted);
  if (const auto& times = segment.times) {
    add_milliseconds(json, "start_ms", times->start);
    add_milliseconds(json, "transfer_ms", times->transfer);
    add_milliseconds(json, "time_ms", times->time);
  }
  return json;
}

Json slow_spot_json(const SlowSpot& spot) {
  Json json{{"backend", spot.backend}, {"operators", spot.operators}};
  add_text(json, "type", spot.type);
  add_milliseconds(json, "time_ms", spot.time);
  json["share"] = spot.share;
  add_text(json, "faster_backend", spot.faster_backend);
  add_milliseconds(json, "faster_time_ms", spot.faster_time);
  json["place"] = name_of(spot.end);
  return json;
}

void add_prospects(Json& json, const Planning& planning) {
  add_number(json, "gain_bound", planning.gain_bound);
  if (!planning.slow_spots.empty())
    json["slow_spots"] = array_of(planning.slow_spots, slow_spot_json);
  for (const auto& [backend, ratio] : planning.settings)
    json["settings"].push_back({{"backend", backend.text()}, {"ratio", ratio}});
  for (const auto& [label, reason] : planning.left_out)
    json["left_out"].push_back({{"label", label}, {"reason", reason}});
}

}  // namespace

Json plan_json(const PlanRecord& plan) {
  Json json{{"segments", plan.segments.size()}, {"executor", name_of(plan.placement.executor)}};
  add_milliseconds(json, "predicted_ms", plan.placement.predicted);
  json["placement"] = array_of(plan.segments, segment_record_json);
  json["transfers"] = array_of(plan.transfers, [&](const TransferRecord& transfer) {
    Json entry{{"from", transfer.link.from.segment},
               {"to", transfer.link.to.segment},
               {"tensor", transfer.tensor}};
    if (transfer.bytes) entry["bytes"] = *transfer.bytes;
    if (const auto copied = plan.is_copied(transfer)) entry["copied"] = *copied;
    return entry;
  });
  return json;
}

void add_planning(Json& document, const Findings& findings) {
  const Planning& planning = *findings.planning;
  for (std::size_t i = 0; i < findings.results.size(); ++i)
    add_milliseconds(document["results"][i], "predicted_ms", planning.predicted[i]);
  for (const auto& [i, forecast] : planning.forecasts) {
    if (!findings.results[i].backend.plan) continue;
    document["results"][i]["plan"]["forecast_ms"] = {
        {"work", to_milliseconds(forecast.work)},
        {"cuts", to_milliseconds(forecast.cuts)},
        {"overlap", to_milliseconds(forecast.overlap)}};
  }
  const auto& [measured, cached, skipped, failed, disturbed] = planning.trials;
  Json& json =
      document["planning"] = {{"goal", name_of(planning.goal)},
                              {"seconds", to_seconds(static_cast<double>(planning.elapsed))},
                              {"trials",
                               {{"measured", measured},
                                {"cached", cached},
                                {"skipped", skipped},
                                {"failed", failed},
                                {"disturbed", disturbed}}}};
  if (planning.best_single) json["best_single"] = *planning.best_single;
  if (planning.best_split) json["best_split"] = *planning.best_split;
  add_text(json, "why_no_split", planning.why_no_split);
  add_prospects(json, planning);
  if (const auto& confirmation = planning.confirmation) {
    add_ratio(json["confirmation"], *confirmation);
    add_verdict(json["confirmation"], confirmation->verdict(), *confirmation);
    json["confirmation"]["rounds"] = confirmation->rounds;
  }
  if (const auto& rematch = planning.rematch) {
    json["rematch"] = {{"a", rematch->a}, {"b", rematch->b}};
    add_ratio(json["rematch"], rematch->estimate);
  }
  if (!findings.winner) return;

  const Result& chosen = findings.results[*findings.winner];
  const BackendRecord& backend = chosen.backend;
  Json& plan = document["plan"] = plan_json(backend.plan.value_or(PlanRecord{
      {}, {{backend.spec, "all", 0, {}, backend.engine, backend.settings, backend.precision}}}));
  add_milliseconds(plan, "predicted_ms", planning.predicted[*findings.winner]);
  plan["streams"] = chosen.scenario.streams.value_or(1);
  add_number(plan, "speedup_over_best_single", findings.planned_speedup());
}

}  // namespace nnlap::document
