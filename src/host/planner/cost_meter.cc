#include "host/planner/cost_meter.h"

#include <set>

#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "host/measure/diagnosis.h"
#include "host/planner/cost_rounds.h"
#include "host/workload/backend_choice.h"
#include "host/workload/placing/arrange.h"

namespace nnlap {
namespace {

constexpr double kShareForRounds = 0.015;
constexpr Nanoseconds kMostTimeForRounds = 300 * kMillisecond;

// Nothing else counts a kept worker's memory, so it must be a small part of what is free.
constexpr std::int64_t kFreeOverKept = 8;

Nanoseconds time_for_rounds(const Budget& budget) {
  return std::min(budget.part(kShareForRounds), kMostTimeForRounds);
}

Nanoseconds opening_time_of(const Series& series) {
  const SessionRecord& session = series.sessions.back();
  return session.opened.engine_load.time + session.opened.load.time + session.opened.prepare.time +
         session.inputs.time + session.first_run->time;
}

Placement placement_in_streams(const Measurement& candidate) {
  Placement placement = candidate.description.placement();
  placement.streams = candidate.candidate->streams();
  return placement;
}

Cost cost_from(const CostRecord& record, double yardstick_cost) {
  const double factor = yardstick_cost / record.yardstick_time;
  Cost cost{record.time * factor};
  for (const auto& [start, transfer, time] : record.segments)
    cost.segments.push_back({start * factor, transfer * factor, time * factor});
  return cost;
}

}  // namespace

CostMeter::CostMeter(const Setup& setup, const RunRequest& request, CostCache& cache,
                     Budget& budget, Notices& notices)
    : setup_(&setup),
      settings_(sampler_settings(request, setup.runner->device())),
      cache_(&cache),
      budget_(&budget),
      notices_(&notices),
      expenses_(*setup.workload, time_for_rounds(budget)) {}

std::string CostMeter::key_of(const BackendSpec& backend) {
  const auto [entry, added] = versions_.try_emplace(backend.name() + " " + backend.library);
  if (added) {
    const EngineIdentity engine = identify(*setup_->runner, backend);
    entry->second = engine.version + (engine.adapter ? " on " + engine.adapter->name : "");
  }
  return fmt::format("{} {}", backend.text(), entry->second);
}

std::string CostMeter::key_of(const Placement& placement) {
  std::string key =
      fmt::format("{}, {}", name_of(placement.executor), count_of(placement.streams, "stream"));
  for (const PlacedSegment& segment : placement.segments) {
    key += fmt::format("; {} on {}", format_ranges(segment.operators), key_of(segment.backend));
    if (has_lanes(placement.executor))
      key += fmt::format(", worker {}{}", segment.lane, segment.alone ? ", alone" : "");
  }
  return key;
}

void CostMeter::time(Measurement& candidate) {
  const Placement placement = placement_in_streams(candidate);
  const auto& compilation = candidate.description.compilation;
  Trial trial = run_trial(*candidate.candidate, placement,
                          budget_->spent() - (compilation ? compilation->time : 0));
  Series& series = trial.samples.series.back();
  if (series.error) {
    candidate.series = series;  // So that the failure is explained by how far it came.
    throw Error(*series.error);
  }
  whole_kb_ = std::max(whole_kb_, series.sessions.back().peak_kb() / placement.streams);
  const Known known{
      &candidate, key_of(placement),
      yardstick_ ? cost_from(trial.record, yardstick_->cost).time : trial.record.time};
  known_.push_back(known);
  if (const auto estimate = yardstick_ ? trial.samples.duels.ratio(0, 1, kUsualRisk) : std::nullopt)
    pairings_.push_back({yardstick_->candidate, &candidate, *estimate});
  candidate.add_series(std::move(series), false);
  diagnose_load(trial.samples.activity, candidate.description.device, candidate.notices);
  if (yardstick_ && (is_yardstick_held_ || known.cost >= yardstick_->cost)) return;
  yardstick_ = known;
  kept_ = std::move(trial.worker);
}

std::optional<double> CostMeter::cost_of(const Measurement& candidate) const {
  const auto known = std::ranges::find(known_, &candidate, &Known::candidate);
  return known == known_.end() ? std::nullopt : std::optional(known->cost);
}

void CostMeter::hold_to(Measurement& candidate) {
  is_yardstick_held_ = true;
  const auto known = std::ranges::find(known_, &candidate, &Known::candidate);
  if (known == known_.end() || (yardstick_ && yardstick_->candidate == &candidate)) return;
  yardstick_ = *known;
  kept_.reset();
}

void CostMeter::forget(const Measurement& candidate) {
  std::erase_if(known_, [&](const Known& known) { return known.candidate == &candidate; });
  std::erase_if(pairings_, [&](const Pairing& pairing) {
    return pairing.yardstick == &candidate || pairing.candidate == &candidate;
  });
  if (yardstick_ && yardstick_->candidate == &candidate) replace_yardstick();
}

void CostMeter::replace_yardstick() {
  yardstick_.reset();
  kept_.reset();
  for (const Known& known : known_) {
    if (!known.candidate->error && (!yardstick_ || known.cost < yardstick_->cost))
      yardstick_ = known;
  }
}

std::optional<Cost> CostMeter::recall(const std::string& key, const Placement& placement) const {
  const std::size_t segments = placement.is_whole() ? 0 : placement.segments.size();
  for (const Known& known : known_) {
    const CostRecord* const record = cache_->find(key, known.key);
    if (record != nullptr && record->segments.size() == segments)
      return cost_from(*record, known.cost);
  }
  return std::nullopt;
}

std::optional<Cost> CostMeter::measure(const Placement& placement,
                                       std::optional<Nanoseconds> afterwards) {
  try {
    const std::string key = key_of(placement);
    if (auto cost = recall(key, placement)) {
      ++counts_.cached;
      return cost;
    }
    if (afterwards && !budget_->affords(expenses_.of_trial(placement) + *afterwards)) {
      ++counts_.skipped;
      return std::nullopt;
    }
    const Nanoseconds began = budget_->spent();
    // A rate is set only against a rate.
    const bool in_streams = yardstick_ && yardstick_->candidate->candidate->scenario.streams;
    Notices unheard;
    Candidate candidate = make_candidate(
        *setup_, "measuring costs", load_placement(*setup_, placement, *budget_, unheard).plan,
        {.streams = in_streams ? std::optional(placement.streams) : std::nullopt}, 0);
    std::set<std::string> engines;  // Each engine may read the whole file for its segment.
    for (const PlacedSegment& segment : placement.segments) engines.insert(segment.backend.engine);
    candidate.memory_kb = whole_kb_ * std::ssize(engines) * placement.sessions();

    Trial trial = run_trial(candidate, placement, began);
    if (const auto& error = trial.samples.series.back().error) throw Error(*error);
    if (!yardstick_) throw engine_error("nothing is left to compare it with");
    CostRecord& record = trial.record;
    if (placement.is_whole()) record.segments.clear();  // A package's models are not pieces.
    record.placement = key;
    record.yardstick = yardstick_->key;
    ++counts_.measured;
    counts_.disturbed += record.disturbed ? 1 : 0;
    cache_->add(record);
    return cost_from(record, yardstick_->cost);
  } catch (const Error&) {
    ++counts_.failed;  // An engine may well refuse a cut, or a setting.
    return std::nullopt;
  }
}

CostMeter::Trial CostMeter::run_trial(const Candidate& candidate, const Placement& placement,
                                      Nanoseconds began) {
  if (yardstick_ && yardstick_->candidate->error) replace_yardstick();
  const bool opens_yardstick = yardstick_ && !kept_;
  std::optional<Trial> trial = try_beside_yardstick(candidate);
  for (; !trial; trial = try_beside_yardstick(candidate)) replace_yardstick();
  const std::vector<Series>& series = trial->samples.series;
  if (series.back().error) return *std::move(trial);

  trial->record = cost_of_last(trial->samples, candidate, setup_->runner->device());
  should_cool_ |= std::ranges::any_of(series.back().blocks, &protocol::Block::throttled);
  Nanoseconds opening = budget_->spent() - began;
  for (const Series& each : series) opening -= each.timed_time + each.warmup_time;
  if (opens_yardstick && yardstick_) opening -= opening_time_of(series.front());
  expenses_.learn(placement, std::max(opening, opening_time_of(series.back())),
                  std::ranges::min(series.back().blocks.back().times));
  return *std::move(trial);
}

bool CostMeter::has_room_to_keep(const Series& series) const {
  return !settings_.memory.is_given() &&
         settings_.memory.holds(kFreeOverKept * series.sessions.back().peak_kb());
}

// Nothing if the yardstick failed.
std::optional<CostMeter::Trial> CostMeter::try_beside_yardstick(const Candidate& candidate) {
  std::vector<Candidate> candidates;
  if (yardstick_) candidates.push_back(*yardstick_->candidate->candidate);
  if (kept_) candidates.front().open = [this](const Candidate&) { return kept_->share(); };
  candidates.push_back(candidate);

  RunnerTestbed testbed(*setup_->runner);
  SamplerSettings settings = settings_;
  settings.cooling.on &= std::exchange(should_cool_, false) && !notices_->has(WarningCode::kHot);
  settings.segments =
      candidate.scenario.streams ? SegmentTiming::kAfterwards : SegmentTiming::kInEveryRun;
  ++settings_.seed;
  CostRounds rule(time_for_rounds(*budget_), candidates.size() > 1);
  std::vector<std::optional<LiveSession>> workers(candidates.size());
  const Inspection keep = [&](std::size_t index, LiveSession session) {
    workers[index] = std::move(session);
    return candidates[index].standing;
  };
  const bool may_keep =
      !settings_.memory.is_given() && settings_.memory.holds(kFreeOverKept * whole_kb_);
  Trial trial{Sampler(testbed, system_clock(), *budget_, settings)
                  .sample(candidates, rule, may_keep ? keep : nullptr)};
  notices_->add(trial.samples.cooling);
  if (trial.samples.interrupted) throw Interrupted();
  const std::vector<Series>& series = trial.samples.series;
  if (yardstick_ && series.front().error) {
    yardstick_->candidate->fail(*series.front().error);
    return std::nullopt;
  }
  if (yardstick_ && !kept_ && has_room_to_keep(series.front())) kept_ = std::move(workers.front());
  if (!series.back().error && has_room_to_keep(series.back()))
    trial.worker = std::move(workers.back());
  return trial;
}

}  // namespace nnlap
