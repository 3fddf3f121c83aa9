#include "result/document.h"

namespace nnlap::document {
namespace {

Json segment_record_json(const SegmentRecord& segment) {
  Json json{{"backend", segment.backend.text()}, {"operators", segment.operators}, {"worker", segment.worker}};
  add_text(json, "version", segment.engine.version);
  add_text(json, "precision", segment.precision);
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

}  // namespace

Json plan_json(const PlanRecord& plan) {
  Json json{{"segments", plan.segments.size()}, {"executor", name_of(plan.placement.executor)}};
  add_milliseconds(json, "predicted_ms", plan.placement.predicted);
  json["placement"] = array_of(plan.segments, segment_record_json);
  json["transfers"] = array_of(plan.transfers, [&](const TransferRecord& transfer) {
    Json entry{{"from", transfer.link.from.segment}, {"to", transfer.link.to.segment}, {"tensor", transfer.tensor}};
    if (transfer.bytes) entry["bytes"] = *transfer.bytes;
    if (const auto copied = plan.is_copied(transfer)) entry["copied"] = *copied;
    return entry;
  });
  return json;
}

}  // namespace nnlap::document
