#include "host/measure/turn_taker.h"

#include <algorithm>

namespace nnlap {
namespace {

constexpr Nanoseconds kWarmupBlockTime = 25 * kMillisecond;
constexpr Nanoseconds kWarmupWindow = 50 * kMillisecond;
constexpr Nanoseconds kBriefWarmupTime = 10 * kMillisecond;
constexpr Nanoseconds kMostWarmupTime = 2 * kSecond;
constexpr double kStillSpeedingUp = 0.98;
constexpr double kStillCold = 1.1;

void require_precision(const Candidate& candidate, const EffectiveSettings& settings) {
  for (std::size_t i = 0; i < candidate.plan.segments.size(); ++i) {
    const auto asked = candidate.plan.segments[i].backend.precision;
    const auto reported = settings.of_segment(i, candidate.plan.segments.size()).float_type;
    const auto used = reported ? reported : candidate.float_type;
    if (!asked || !used || used == asked) continue;
    throw engine_error("precision={} was asked for, but here it computes in {}", name_of(*asked),
                       name_of(*used))
        .with_hint("leave precision out, or choose a backend and a CPU that have it");
  }
}

std::pair<LiveSession, protocol::Block> start_on(std::optional<protocol::Draw> draw,
                                                 Testbed& testbed, const Candidate& candidate,
                                                 const MemoryLimit& limit, Series& series) {
  LiveSession session = testbed.open(candidate);
  SessionRecord& record = series.sessions.emplace_back(session.opened(), session.inputs_taken());
  protocol::Block first = session.run({.stage = Mark::kFirstRun, .draw = draw});
  protocol::State state = session.state();
  record.first_run = {first.times.front(), first.cpu_time, state.memory};
  record.settings = std::move(state.settings);
  require_precision(candidate, record.settings);
  limit.require_room_for(record.peak_kb());
  return {std::move(session), std::move(first)};
}

}  // namespace

LiveSession start_session(Testbed& testbed, const Candidate& candidate, const MemoryLimit& limit,
                          Series& series) {
  return start_on(std::nullopt, testbed, candidate, limit, series).first;
}

TurnTaker::TurnTaker(const Candidate& candidate, Series& series, Testbed& testbed, Clock& clock,
                     const MemoryLimit& limit)
    : candidate_(&candidate),
      series_(&series),
      testbed_(&testbed),
      clock_(&clock),
      limit_(&limit),
      memory_kb_(candidate.scenario.cold_start ? 0 : candidate.memory_kb) {}

bool TurnTaker::has_accelerator() const {
  return std::ranges::any_of(
      series_->sessions.back().opened.engines,
      [](const EngineIdentity& engine) { return engine.adapter.has_value(); });
}

bool TurnTaker::keeps_to_one_cpu() const {
  return is_resident() && !candidate_->scenario.streams &&
         series_->sessions.back().settings.threads == 1 && !has_accelerator();
}

void TurnTaker::start() {
  const bool cold = candidate_->scenario.cold_start;
  if (cold && !series_->sessions.empty()) return;
  LiveSession session = start_session(*testbed_, *candidate_, *limit_, *series_);
  if (cold) return;
  session_ = std::move(session);
  latest_run_ = series_->sessions.back().first_run->time;
  memory_kb_ = std::max(memory_kb_, series_->sessions.back().peak_kb());
  untimed_runs_ = 0;
  has_taken_turn_ = false;
}

// A block may hold only so many times, and must not end inside a sequence for that reason.
std::int64_t TurnTaker::whole_sequences(std::int64_t most_runs) const {
  constexpr std::int64_t kMostBlockRuns = 16'384;
  const std::int64_t steps = std::max<std::int64_t>(candidate_->order.steps, 1);
  return std::min(most_runs, std::max<std::int64_t>(kMostBlockRuns / steps, 1) * steps);
}

std::vector<double> TurnTaker::run_untimed(std::int64_t most_runs, Nanoseconds duration) {
  const protocol::Block block =
      session_->run({.most_runs = whole_sequences(most_runs),
                     .duration = duration,
                     .restart = untimed_runs_ == 0,
                     .stage = Mark::kWarmup,
                     .draw = candidate_->order.draw_from(untimed_runs_ / candidate_->streams())});
  untimed_runs_ += std::ssize(block.times);
  series_->warmup_runs += std::ssize(block.times);
  latest_run_ = block.times.back();
  return {block.times.begin(), block.times.end()};
}

void TurnTaker::warm_up(const WarmUp& limits,
                        const std::function<void(std::optional<double>)>& on_block) {
  if (!is_resident()) return;
  const Nanoseconds start = clock_->now();
  if (const auto runs = limits.runs) {
    while (untimed_runs_ < *runs) {
      on_block(share_of(untimed_runs_, *runs));
      run_untimed(*runs - untimed_runs_, kWarmupBlockTime);
    }
  } else if (const auto time = limits.time) {
    while (clock_->now() - start < *time) run_untimed(kUnlimited, kWarmupBlockTime);
  } else if (latest_run_ > kMostWarmupTime) {
    slow_runs_ = 0;
  } else if (limits.briefly) {
    run_untimed(kUnlimited, kBriefWarmupTime);
  } else if (slow_runs_) {
    while (untimed_runs_ <= *slow_runs_) run_untimed(kUnlimited, kBriefWarmupTime);
  } else {
    warm_up_until_level([&] { on_block(std::nullopt); });
  }
  series_->warmup_time += clock_->now() - start;
}

void TurnTaker::warm_up_until_level(const std::function<void()>& on_block) {
  std::vector<std::pair<std::int64_t, double>> medians;  // Each after so many runs.
  const auto is_level = [&] {
    return medians.size() > 1 &&
           medians.back().second > medians[medians.size() - 2].second * kStillSpeedingUp;
  };
  for (const Nanoseconds start = clock_->now();
       clock_->now() - start < kMostWarmupTime && !is_level();) {
    on_block();
    std::vector<double> times;
    for (const Nanoseconds opened = clock_->now(); clock_->now() - opened < kWarmupWindow;)
      std::ranges::copy(run_untimed(kUnlimited, kWarmupBlockTime), std::back_inserter(times));
    medians.emplace_back(untimed_runs_, quantile(times, 0.5));
  }
  slow_runs_ = 0;
  for (const auto& [runs, median] : medians) {
    if (median > kStillCold * medians.back().second) slow_runs_ = runs;
  }
}

void TurnTaker::begin_rounds() {
  if (!is_resident()) return;
  const protocol::State state = session_->state();
  if (!has_taken_turn_) series_->sessions.back().after_warmup = state.memory;
  before_rounds_ = state.activity;
}

CpuActivity TurnTaker::end_rounds() {
  if (!is_resident()) return {};
  const protocol::State state = session_->state();
  series_->sessions.back().after_timing = state.memory;
  memory_kb_ = std::max(memory_kb_, state.memory.peak_rss_kb);
  return state.activity - before_rounds_;
}

protocol::Block TurnTaker::start_cold(const protocol::Draw& draw) {
  const protocol::Block first = start_on(draw, *testbed_, *candidate_, *limit_, *series_).second;
  protocol::Block block{.times = {0}, .throttled = first.throttled, .samples = first.samples};
  const SessionRecord& record = series_->sessions.back();
  for (const protocol::Phase& phase : {record.opened.engine_load, record.opened.load,
                                       record.opened.prepare, record.inputs, *record.first_run}) {
    block.times.front() += phase.time;
    block.cpu_time += phase.cpu_time;
  }
  return block;
}

const protocol::Block& TurnTaker::take_turn(protocol::RunBlock request, RoundId round) {
  const Scenario& scenario = candidate_->scenario;
  request.most_runs = whole_sequences(request.most_runs);
  request.restart = !std::exchange(has_taken_turn_, true);  // The warm-up may end in a sequence.
  request.stage = candidate_->stage;
  request.pace = {scenario.period(), scenario.delay.value_or(0)};
  request.read_sensors = scenario.sustained.has_value();
  const protocol::Block& block = series_->blocks.emplace_back(
      scenario.cold_start ? start_cold(*request.draw) : session_->run(request));
  series_->rounds.push_back(round);
  series_->runs += std::ssize(block.times);
  latest_run_ = block.times.back();
  return block;
}

void TurnTaker::time_parts(Nanoseconds duration, std::uint64_t position) {
  constexpr std::int64_t kMostSpans = 20'000;
  if (!is_resident()) return;
  if (const std::int64_t segments = std::ssize(candidate_->plan.segments); segments > 1) {
    const protocol::Block block = session_->run({.most_runs = 1 + (kMostSpans / segments),
                                                 .duration = duration,
                                                 .lead_in = true,
                                                 .time_segments = true,
                                                 .draw = candidate_->order.draw_from(position)});
    std::ranges::copy(block.segments, std::back_inserter(series_->segment_spans));
  }
  if (has_accelerator()) series_->accelerators = session_->survey_accelerators(duration);
}

}  // namespace nnlap
