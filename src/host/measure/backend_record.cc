#include "host/measure/backend_record.h"

#include "core/base/text.h"
#include "host/measure/diagnosis.h"
#include "host/measure/segment_times.h"
#include "host/workload/subject.h"

namespace nnlap {
namespace {

std::string precision_of(const Setup& setup, const EffectiveSettings& settings) {
  const Behaviour& behaviour = setup.behaviour;
  if (is_opaque(*setup.workload) && setup.workload->parts.front().signature.hidden.types.empty())
    return "as compiled";
  if (!settings.emulates_integers || behaviour.integer_types.empty())
    return behaviour.precision(settings.float_type);
  return fmt::format("{} in {}", join(behaviour.integer_types, "+"),
                     name_of(settings.float_type.value_or(ElementType::kF32)));
}

void add_segment_settings(const Setup& setup, BackendRecord& backend, Notices& notices) {
  const EffectiveSettings& settings = *backend.settings;
  std::vector<SegmentRecord>& segments = backend.plan->segments;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    SegmentRecord& segment = segments[i];
    segment.settings = settings.of_segment(i, segments.size());
    segment.precision = precision_of(setup, *segment.settings);
    if (segment.settings->emulates_integers && !contains(backend.precision, segment.precision))
      backend.precision = segments.size() == 1
                              ? segment.precision
                              : fmt::format("{}, partly {}", backend.precision, segment.precision);
    diagnose_fallback(*segment.settings, fmt::format("in segment {}, ", i), notices);
    if (!notices.has(WarningCode::kThreads))
      diagnose_threads(segment.backend, *segment.settings, notices);
  }
}

void add_legs(const protocol::AcceleratorSurvey& survey, BackendRecord& backend, Notices& notices) {
  bool complete = true;
  for (std::size_t i = 0; i < survey.legs.size(); ++i) {
    const std::optional<LegTimes>& legs = survey.legs[i];
    if (backend.plan) backend.plan->segments[i].legs = legs;
    complete &= legs || (backend.plan && !backend.plan->segments[i].engine.adapter);
    if (!legs) continue;
    const LegTimes sum = backend.legs.value_or(LegTimes{});
    backend.legs = {sum.upload + legs->upload, sum.compute + legs->compute,
                    sum.download + legs->download};
  }
  if (complete) return;
  backend.legs.reset();
  notices.note(
      "the engine makes some of its transfers within the run, so upload, compute and download are "
      "not timed apart");
}

}  // namespace

BackendRecord backend_record(const Description& description, const Setup* setup,
                             const Series& series, Notices& notices) {
  BackendRecord backend{.spec = description.backend,
                        .plan = description.plan,
                        .in_place_of = description.in_place_of};
  if (const auto& compilation = description.compilation)
    backend.compiler = {compilation->compiler_version, compilation->cached};
  if (series.sessions.empty()) return backend;

  const std::vector<EngineIdentity>& engines = series.sessions.back().opened.engines;
  if (!backend.plan) backend.engine = engines.front();
  for (std::size_t i = 0; backend.plan && i < engines.size(); ++i)
    backend.plan->segments[i].engine = engines[i];
  const SessionRecord* const session = series.latest_session();
  if (session == nullptr) return backend;

  const EffectiveSettings& settings = backend.settings.emplace(session->settings);
  if (setup != nullptr) backend.precision = precision_of(*setup, settings);
  if (backend.plan) {
    add_segment_settings(*setup, backend, notices);
  } else {
    diagnose_threads(backend.spec, settings, notices);
    diagnose_fallback(settings, "", notices);
  }
  diagnose_adapters(backend.adapters(), notices);
  Placement placement = description.placement();
  placement.streams = description.scenario.streams.value_or(1);
  diagnose_settings(settings, placement.sessions(), description.device, notices);
  return backend;
}

void add_part_times(const Series& series, BackendRecord& backend, Notices& notices) {
  if (backend.plan && !series.segment_spans.empty()) {
    std::vector<SegmentRecord>& segments = backend.plan->segments;
    const auto times = median_segment_times(series.segment_spans, segments.size());
    for (std::size_t i = 0; i < times.size(); ++i) segments[i].times = times[i];
  }
  if (series.accelerators) add_legs(*series.accelerators, backend, notices);
}

std::vector<PhaseRecord> phases_of(const Series& series) {
  const SessionRecord* const latest = series.latest_session();
  if (latest == nullptr) return {};
  std::vector<PhaseRecord> phases;
  const auto add = [&](Phase phase, const auto& pick) {
    std::vector<double> times;
    for (const SessionRecord& session : series.sessions) {
      if (session.first_run) times.push_back(static_cast<double>(pick(session).time));
    }
    phases.push_back({phase, static_cast<Nanoseconds>(quantile(times, 0.5)), pick(*latest).memory});
  };
  add(Phase::kEngineLoad, [](const SessionRecord& each) { return each.opened.engine_load; });
  add(Phase::kLoad, [](const SessionRecord& each) { return each.opened.load; });
  add(Phase::kPrepare, [](const SessionRecord& each) { return each.opened.prepare; });
  add(Phase::kInputs, [](const SessionRecord& each) { return each.inputs; });
  add(Phase::kFirstRun, [](const SessionRecord& each) { return *each.first_run; });
  if (std::ranges::any_of(series.sessions,
                          [](const SessionRecord& each) { return each.after_warmup.has_value(); }))
    phases.push_back({Phase::kWarmup, series.warmup_time, latest->after_warmup});
  if (!series.blocks.empty())
    phases.push_back({Phase::kTimed, series.timed_time, latest->after_timing});
  return phases;
}

}  // namespace nnlap
