#include "host/result/reading.h"

namespace nnlap::reading {
namespace {

SegmentRecord read_segment_record(const Json& json) {
  SegmentRecord segment{.backend = read_spec(text_in(json, "backend")),
                        .operators = text_in(json, "operators"),
                        .engine = {text_in(json, "version")},
                        .settings = read_settings(json),
                        .precision = text_in(json, "precision")};
  fill(json, "worker", segment.lane);
  fill_time(json, "predicted_ms", segment.predicted);
  read_accelerator(json, segment.engine, segment.legs);
  if (json.contains("time_ms")) {
    SegmentTimes& times = segment.times.emplace();
    fill_time(json, "start_ms", times.start);
    fill_time(json, "transfer_ms", times.transfer);
    fill_time(json, "time_ms", times.time);
  }
  return segment;
}

// A file does not number a segment's inputs, so the transfer's own place stands for its port.
void read_transfer(const Json& json, PlanRecord& plan) {
  const auto segment_of = index_below(plan.segments.size(), "segment");
  const Port to{field(json, "to", segment_of), plan.transfers.size()};
  TransferRecord& transfer = plan.transfers.emplace_back(
      Link{{field(json, "from", segment_of)}, to}, text_in(json, "tensor"));
  fill(json, "bytes", transfer.bytes);
  auto& settings = plan.segments[to.segment].settings;
  if (settings && detail(json, "copied", json_fields::truth_of).value_or(false))
    settings->copied_inputs.push_back(to.index);
}

Forecast read_forecast(const Json& json) {
  Forecast forecast;
  fill_time(json, "work", forecast.work);
  fill_time(json, "cuts", forecast.cuts);
  fill_time(json, "overlap", forecast.overlap);
  return forecast;
}

TrialCounts read_trial_counts(const Json& json) {
  TrialCounts trials;
  fill(json, "measured", trials.measured);
  fill(json, "cached", trials.cached);
  fill(json, "skipped", trials.skipped);
  fill(json, "failed", trials.failed);
  fill(json, "disturbed", trials.disturbed);
  return trials;
}

SlowSpot read_slow_spot(const Json& json) {
  SlowSpot spot{.backend = text_in(json, "backend"),
                .operators = text_in(json, "operators"),
                .type = text_in(json, "type"),
                .faster_backend = text_in(json, "faster_backend")};
  fill_time(json, "time_ms", spot.time);
  fill(json, "share", spot.share);
  fill_time(json, "faster_time_ms", spot.faster_time);
  fill_name(json, "place", spot.end, ModelEnd::kOutput);
  return spot;
}

void read_prospects(const Json& json, Planning& planning) {
  fill(json, "gain_bound", planning.gain_bound);
  for (const Json& spot : member(json, "slow_spots"))
    planning.slow_spots.push_back(read_slow_spot(spot));
  for (const Json& trial : member(json, "settings"))
    planning.settings.push_back(
        {read_spec(text_in(trial, "backend")), field(trial, "ratio", number_of)});
  for (const Json& entry : member(json, "left_out"))
    planning.left_out.push_back({text_in(entry, "label"), text_in(entry, "reason")});
}

}  // namespace

PlanRecord read_plan_record(const Json& json) {
  PlanRecord plan{.segments = field(json, "placement", list_of(read_segment_record))};
  if (plan.segments.empty()) throw usage_error("a plan needs a segment");
  fill_name(json, "executor", plan.placement.executor, kExecutors.back());
  fill_time(json, "predicted_ms", plan.placement.predicted);
  for (const SegmentRecord& segment : plan.segments) {
    plan.placement.segments.push_back(
        {.backend = segment.backend,
         .operators = parse_ranges(segment.operators).value_or(std::vector<IndexRange>()),
         .lane = segment.lane,
         .predicted = segment.predicted});
  }
  for (const Json& transfer : member(json, "transfers")) read_transfer(transfer, plan);
  return plan;
}

Planning read_planning(const Json& document, const std::vector<Result>& results) {
  const Json& json = member(document, "planning");
  const auto index_of = index_below(results.size(), "result");
  const auto read_rematch = [&](const Json& pair) {
    return Comparison{field(pair, "a", index_of), field(pair, "b", index_of), read_ratio(pair)};
  };
  Planning planning{.best_single = detail(json, "best_single", index_of),
                    .best_split = detail(json, "best_split", index_of),
                    .confirmation = detail(json, "confirmation", read_ratio),
                    .rematch = detail(json, "rematch", read_rematch),
                    .trials = detail(json, "trials", read_trial_counts).value_or(TrialCounts{}),
                    .elapsed = whole(detail(json, "seconds", number_of).value_or(0) * kSecond)};
  fill_name(json, "goal", planning.goal, Goal::kThroughput);
  fill(json, "why_no_split", planning.why_no_split);
  read_prospects(json, planning);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Json& result = document["results"][i];
    fill_time(result, "predicted_ms", planning.predicted.emplace_back());
    if (const auto forecast = detail(member(result, "plan"), "forecast_ms", read_forecast))
      planning.forecasts.emplace(i, *forecast);
  }
  return planning;
}

}  // namespace nnlap::reading
