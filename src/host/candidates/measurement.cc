#include "host/candidates/measurement.h"

#include "host/measure/backend_record.h"
#include "host/measure/diagnosis.h"
#include "host/measure/scenario_figures.h"
#include "host/measure/timing.h"
#include "host/workload/failure.h"

namespace nnlap {
namespace {

Timing timing_of(const Series& series, const Candidate& candidate, bool may_set_aside) {
  const Scenario& scenario = candidate.scenario;
  Timing timing = summarize_blocks(
      series.blocks,
      {may_set_aside, scenario.cold_start ? 0 : candidate.order.steps, candidate.order.grows});
  timing.warmup_runs = series.warmup_runs;
  timing.stop_reason = *series.stop_reason;
  timing.shuffled = candidate.order.shuffle_seed.has_value();
  add_scenario_figures(series.blocks, scenario, timing);
  return timing;
}

Stage stage_reached(const Series& series) {
  if (series.latest_session() != nullptr) return Stage::kHasRun;
  return series.sessions.empty() ? Stage::kOpening : Stage::kFirstRun;
}

// A warning about an assumption may explain a failure. The other warnings are about figures.
bool is_assumption(const Warning& warning) {
  return warning.code == WarningCode::kAssumedDimension ||
         warning.code == WarningCode::kAssumedValue;
}

std::vector<PhaseRecord> all_phases(const Measurement& measurement) {
  std::vector<PhaseRecord> phases = phases_of(measurement.series);
  if (const auto& compilation = measurement.description.compilation)
    phases.insert(phases.begin(), {Phase::kCompile, compilation->time});
  if (const auto time = measurement.verdicts.check_time) phases.push_back({Phase::kCheck, *time});
  return phases;
}

}  // namespace

void Measurement::adopt_plan(Plan plan, Observer& observer) {
  observer.on_plan(description.label, plan);
  candidate = make_candidate(*setup, description.label, std::move(plan), description.scenario,
                             description.seed);
}

void Measurement::add_series(Series more, bool may_set_aside) {
  more.sessions.insert(more.sessions.begin(), series.sessions.begin(), series.sessions.end());
  series = std::move(more);
  if (series.error) {
    fail(*series.error);
  } else if (!series.blocks.empty()) {
    timing = timing_of(series, *candidate, may_set_aside);
    diagnose_scenario(*timing, candidate->scenario, notices);
    diagnose_throttling(series.blocks, notices);
    candidate->memory_kb = std::max(candidate->memory_kb, series.latest_session()->peak_kb());
  }
}

void Measurement::fail(const Error& cause) {
  error = setup == nullptr
              ? cause
              : explain_failure(cause, *setup, description.plan, stage_reached(series));
}

void Measurement::attempt(const std::function<void()>& body) {
  if (error) return;
  try {
    body();
  } catch (const Error& cause) {
    fail(cause);
  }
}

Result make_result(Measurement measurement, bool interrupted) {
  Description& description = measurement.description;
  OutputVerdicts& verdicts = measurement.verdicts;
  const Series& series = measurement.series;
  Notices notices = description.notices;
  BackendRecord backend = backend_record(description, measurement.setup, series, notices);
  const bool failed = measurement.error.has_value();
  if (!failed) add_part_times(series, backend, notices);
  notices.add(measurement.notices);
  notices.add(verdicts.notices);

  Result result{.status = interrupted ? Status::kInterrupted : Status::kOk,
                .error = measurement.error,
                .label = description.label,
                .model = description.model,
                .scenario = description.scenario,
                .seed = description.seed,
                .sample_count = description.sample_count,
                .reshaped = description.reshaped,
                .inputs = std::move(description.inputs),
                .outputs = std::move(verdicts.outputs),
                .device = description.device,
                .backend = std::move(backend),
                .drawing = std::move(description.drawing),
                .notices = std::move(notices)};
  if (failed) {
    result.status = Status::kFailed;
    std::erase_if(result.notices.warnings, std::not_fn(is_assumption));
    return result;
  }
  result.phases = all_phases(measurement);
  if (const SessionRecord* session = series.latest_session()) {
    const std::int64_t inputs =
        measurement.setup == nullptr ? 0 : measurement.setup->shared_inputs.bytes();
    result.runner_share = {session->opened.runner_memory,
                           inputs * description.scenario.streams.value_or(1) / 1024};
  }
  if (series.accelerators) result.gpu_memory_kb = series.accelerators->memory_kb;
  result.timing = std::move(measurement.timing);
  result.check = std::move(verdicts.check);
  result.accuracy = std::move(verdicts.accuracy);
  result.fingerprints = std::move(verdicts.fingerprints);
  result.expectation = std::move(verdicts.expectation);
  result.divergence = std::move(verdicts.divergence);
  result.profile = std::move(measurement.profile);
  return result;
}

}  // namespace nnlap
