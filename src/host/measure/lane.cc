#include "host/measure/lane.h"

#include <numeric>

#include "core/base/text.h"
#include "host/measure/diagnosis.h"
#include "host/measure/scenario_figures.h"
#include "host/measure/segment_times.h"
#include "host/measure/timing.h"
#include "host/workload/subject.h"

namespace nnlap {

Lane::Lane(const Setup& setup, Plan plan, const RunRequest& request, Result& result)
    : setup_(&setup), plan_(std::move(plan)), request_(&request), result_(&result) {}

protocol::Block Lane::start_on(std::optional<protocol::Draw> draw) {
  stop();
  request_->observer->on_plan(result_->label, plan_);
  for (PhaseRecord& phase : result_->phases) phase.memory.reset();
  trial_.emplace(setup_->open(plan_, result_->label, result_->scenario.streams.value_or(1)));
  const protocol::Opened& opened = trial_->opened();
  if (auto& plan = result_->backend.plan) {
    for (std::size_t i = 0; i < plan->segments.size(); ++i)
      plan->segments[i].engine = opened.engines[i];
  } else {
    result_->backend.engine = opened.engines.front();
  }
  result_->runner_share = {opened.runner_memory, setup_->shared_inputs.bytes() *
                                                     result_->scenario.streams.value_or(1) / 1024};

  start_up_ = {};
  const auto add = [&](Phase phase, const protocol::Phase& measured) {
    record(phase, measured.time, measured.memory);
    start_up_.time += measured.time;
    start_up_.cpu_time += measured.cpu_time;
  };
  add(Phase::kEngineLoad, opened.engine_load);
  add(Phase::kLoad, opened.load);
  add(Phase::kPrepare, opened.prepare);
  add(Phase::kInputs, trial_->inputs_taken());

  protocol::Block first = trial_->run({.stage = Mark::kFirstRun, .draw = draw});
  const protocol::State state = trial_->state();
  first_run_ = first.times.front();
  add(Phase::kFirstRun, {first_run_, first.cpu_time, state.memory});
  if (!result_->backend.settings) accept_settings(state.settings);
  return first;
}

// Generated samples are in no order already, and those of a model that keeps state are a stream.
protocol::Draw Lane::draw_from(std::uint64_t position) const {
  const InputSet& inputs = setup_->inputs;
  const bool shuffles =
      inputs.given_samples > 1 && inputs.feeds.empty() && !setup_->behaviour.stateful;
  return {shuffles ? std::optional(request_->inputs.seed) : std::nullopt, position};
}

void Lane::warm_up(bool briefly) {
  if (result_->scenario.cold_start) return;
  const Nanoseconds time = time_of([&] { warmup_runs_ += timer().warm_up(first_run_, briefly); });
  const protocol::State state = trial_->state();
  record(Phase::kWarmup, time, state.memory);
  after_warmup_ = state.activity;
}

protocol::Block Lane::run(protocol::RunBlock request) {
  const Scenario& scenario = result_->scenario;
  if (request.restart) position_ = 0;
  if (!request.draw) request.draw = draw_from(position_);
  if (scenario.cold_start) {
    const protocol::Block first = start_on(request.draw);
    stop();
    ++position_;
    return {.times = {start_up_.time}, .cpu_time = start_up_.cpu_time, .samples = first.samples};
  }
  if (request.stage == Mark::kTimed) {
    request.pace = {scenario.period(), scenario.delay.value_or(0)};
    request.read_sensors = scenario.sustained.has_value();
  }
  protocol::Block block = trial_->run(request);
  position_ += block.times.size() / scenario.streams.value_or(1);  // Every stream takes the same.
  return block;
}

RunPattern Lane::pattern() const {
  const Scenario& scenario = result_->scenario;
  // The probe sees only the calling thread's core, and would keep a paced one awake.
  const bool probe_core = scenario.is_plain() && result_->backend.settings->threads == 1 &&
                          result_->backend.adapters().empty();
  return {std::max<std::int64_t>(setup_->inputs.steps, 1), probe_core, scenario.is_paced(),
          scenario.streams.has_value(),
          setup_->inputs.feeds.empty() ? setup_->inputs.samples.size() : 1};
}

Timer Lane::timer() {
  const Scenario& scenario = result_->scenario;
  TimingRequest timing = request_->timing;
  if (scenario.sustained) timing.time = scenario.sustained;

  return {{[this](const protocol::RunBlock& block) { return run(block); }},
          timing,
          pattern(),
          *request_->observer};
}

CpuActivity Lane::end_timing(Nanoseconds elapsed) {
  if (!trial_ || !after_warmup_) return {};
  const protocol::State state = trial_->state();
  record(Phase::kTimed, elapsed, state.memory);
  return state.activity - *after_warmup_;
}

void Lane::time_parts(Nanoseconds duration) {
  if (!trial_) return;
  time_segments(std::min(duration, kSecond));
  if (!result_->backend.adapters().empty()) survey_accelerators(std::min(duration, kSecond));
}

void Lane::survey_accelerators(Nanoseconds duration) {
  const protocol::AcceleratorSurvey survey = trial_->survey_accelerators(duration);
  BackendRecord& backend = result_->backend;
  result_->gpu_memory_kb = survey.memory_kb;
  backend.legs.reset();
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
  result_->notices.note(
      "the engine makes some of its transfers within the run, so upload, compute and download are "
      "not timed apart");
}

void Lane::time_segments(Nanoseconds duration) {
  constexpr std::int64_t kMostSpans = 20'000;
  std::optional<PlanRecord>& plan = result_->backend.plan;
  if (!plan || plan->segments.size() == 1) return;
  const protocol::Block block =
      trial_->run({.most_runs = 1 + (kMostSpans / std::ssize(plan->segments)),
                   .duration = duration,
                   .lead_in = true,
                   .time_segments = true,
                   .draw = draw_from(position_)});
  spans_.insert(spans_.end(), block.segments.begin(), block.segments.end());
  const std::vector<SegmentTimes> times = median_segment_times(spans_, plan->segments.size());
  for (std::size_t i = 0; i < times.size(); ++i) plan->segments[i].times = times[i];
}

Timing& Lane::conclude(std::span<const protocol::Block> blocks, StopReason reason,
                       bool may_set_aside) {
  const InputSet& inputs = setup_->inputs;
  const Scenario& scenario = result_->scenario;
  Timing& timing = result_->timing.emplace(summarize_blocks(
      blocks, {may_set_aside, scenario.cold_start ? 0 : inputs.steps, inputs.grows}));
  timing.warmup_runs = warmup_runs_;
  timing.stop_reason = reason;
  timing.shuffled = draw_from(0).seed.has_value();
  add_scenario_figures(blocks, scenario, timing);
  if (scenario.sustained && reason == StopReason::kLimit) {
    result_->notices.warn(
        WarningCode::kCutShort,
        fmt::format("it was sustained for only {:.0f} s, by when there were too many runs to keep",
                    to_seconds(static_cast<double>(timing.windows.back().end))),
        "slow the runs down with --rate, or give a larger input");
  }
  diagnose_deadlines(timing, scenario, result_->notices);
  diagnose_throttling(timing, result_->notices);
  return timing;
}

void Lane::record(Phase phase, Nanoseconds time, std::optional<MemoryUse> memory) {
  std::vector<double>& times = times_[phase];
  times.push_back(static_cast<double>(time));
  const double whole =
      phase < Phase::kWarmup ? median_of(times) : std::reduce(times.begin(), times.end());
  result_->set({phase, static_cast<Nanoseconds>(whole), memory});
}

std::string Lane::precision_of(const BackendSpec& asked, const EffectiveSettings& settings) const {
  const Behaviour& behaviour = setup_->behaviour;
  const auto used = settings.float_type ? settings.float_type : behaviour.float_type;
  if (asked.precision && used && used != asked.precision) {
    throw engine_error("precision={} was asked for, but here it computes in {}",
                       name_of(*asked.precision), name_of(*used))
        .with_hint("leave precision out, or choose a backend and a CPU that have it");
  }
  if (is_opaque(*setup_->workload)) return "as compiled";
  if (!settings.emulates_integers || behaviour.integer_types.empty())
    return behaviour.precision(settings.float_type);
  return fmt::format("{} in {}", join(behaviour.integer_types, "+"),
                     name_of(settings.float_type.value_or(ElementType::kF32)));
}

void Lane::accept_settings(const EffectiveSettings& settings) {
  BackendRecord& backend = result_->backend;
  backend.precision = precision_of(backend.spec, settings);
  for (std::size_t i = 0; backend.plan && i < backend.plan->segments.size(); ++i) {
    SegmentRecord& segment = backend.plan->segments[i];
    segment.settings = settings.segments.empty() ? settings : settings.segments[i];
    segment.precision = precision_of(segment.backend, *segment.settings);
    if (segment.settings->emulates_integers && !contains(backend.precision, segment.precision))
      backend.precision = backend.plan->segments.size() == 1
                              ? segment.precision
                              : fmt::format("{}, partly {}", backend.precision, segment.precision);
    diagnose_fallback(*segment.settings, fmt::format("in segment {}, ", i), result_->notices);
    if (!result_->notices.has(WarningCode::kThreads))
      diagnose_threads(segment.backend, *segment.settings, result_->notices);
  }
  if (!backend.plan) {
    diagnose_threads(backend.spec, settings, result_->notices);
    diagnose_fallback(settings, "", result_->notices);
  }
  backend.settings = settings;
  diagnose_adapters(backend.adapters(), result_->notices);
  diagnose_settings(settings, result_->scenario.streams.value_or(1), result_->device,
                    result_->notices);
}

}  // namespace nnlap
