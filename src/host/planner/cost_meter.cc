#include "host/planner/cost_meter.h"

#include <set>

#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "host/planner/cost_rounds.h"
#include "host/workload/backend_choice.h"
#include "host/workload/placing/arrange.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostTogether = 6;  // The budget is looked at between batches.
constexpr double kShareForEachPlacement = 0.008;

SegmentTimes scaled(const SegmentTimes& times, double factor) {
  return {times.start * factor, times.transfer * factor, times.time * factor};
}

}  // namespace

std::string BackendKeys::key_of(const BackendSpec& backend) {
  const auto [entry, added] = versions_.try_emplace(backend.name() + " " + backend.library);
  if (added) {
    const EngineIdentity engine = identify(*runner_, backend);
    entry->second = engine.version + (engine.adapter ? " on " + engine.adapter->name : "");
  }
  return fmt::format("{} {}", backend.text(), entry->second);
}

std::string BackendKeys::key_of(const Placement& placement) {
  std::string key =
      fmt::format("{}, {}", name_of(placement.executor), count_of(placement.streams, "stream"));
  for (const PlacedSegment& segment : placement.segments) {
    key += fmt::format("; {} on {}", format_ranges(segment.operators), key_of(segment.backend));
    if (placement.executor == Executor::kParallel)
      key += fmt::format(", worker {}{}", segment.lane, segment.alone ? ", alone" : "");
  }
  return key;
}

CostMeter::CostMeter(Context context, Placement yardstick)
    : context_(context), yardstick_(std::move(yardstick)), first_yardstick_(key_of(yardstick_)) {
  context_.settings.segments = SegmentTiming::kInEveryRun;
}

std::vector<std::optional<Cost>> CostMeter::measure(std::span<const Placement> placements,
                                                    double until) {
  std::vector<const Placement*> missing;
  for (const Placement& placement : placements) {
    const Fate fate = recall(placement) ? Fate::kCached : Fate::kSkipped;
    if (wanted_.try_emplace(key_of(placement), placement, fate).first->second.fate ==
        Fate::kSkipped)
      missing.push_back(&placement);
  }
  for (std::span rest(missing); !rest.empty() && !context_.budget->has_spent(until);) {
    const auto batch = rest.first(std::min(rest.size(), kMostTogether));
    measure_together(batch);
    rest = rest.subspan(batch.size());
  }
  std::vector<std::optional<Cost>> costs;
  for (const Placement& placement : placements) costs.push_back(recall(placement));
  return costs;
}

void CostMeter::change_yardstick(Placement yardstick) {
  const auto cost = recall(yardstick);
  if (!cost) return;  // The new yardstick has failed since its cost was taken.
  yardstick_cost_ = cost->time;
  yardstick_ = std::move(yardstick);
}

TrialCounts CostMeter::counts() const {
  const auto count = [&](Fate fate) {
    return std::ranges::count(wanted_, fate, [](const auto& each) { return each.second.fate; });
  };
  TrialCounts counts{count(Fate::kMeasured), count(Fate::kCached), count(Fate::kSkipped),
                     count(Fate::kFailed)};
  counts.disturbed = disturbed_;
  return counts;
}

bool CostMeter::has_failed(const Placement& placement) const {
  const auto known = wanted_.find(key_of(placement));
  return known != wanted_.end() && known->second.fate == Fate::kFailed;
}

void CostMeter::set_fate(const Placement& placement, Fate fate) {
  wanted_.try_emplace(key_of(placement), placement).first->second.fate = fate;
}

std::optional<Cost> CostMeter::recall(const Placement& placement) const {
  if (has_failed(placement)) return std::nullopt;
  const std::string key = key_of(placement);
  if (const auto known = wanted_.find(key); known != wanted_.end() && known->second.cost)
    return known->second.cost;
  const CostCache& cache = *context_.cache;
  const CostRecord* record = cache.find(key, first_yardstick_);
  const auto yardstick_cost =
      record != nullptr ? cache.first_time_of(first_yardstick_) : yardstick_cost_;
  if (record == nullptr) record = cache.find(key, key_of(yardstick_));
  const bool has_segments = !placement.is_whole() && placement.streams == 1;
  if (record == nullptr || (has_segments && record->segments.size() != placement.segments.size()))
    return std::nullopt;
  const double factor = *yardstick_cost / record->yardstick_time;
  Cost cost{record->time * factor};
  for (const SegmentTimes& times : record->segments) cost.segments.push_back(scaled(times, factor));
  return cost;
}

Candidate CostMeter::candidate_for(const Placement& placement) const {
  Notices unheard;
  const Setup& setup = *context_.setup;
  Candidate candidate = make_candidate(
      setup, "measuring costs", load_placement(setup, placement, *context_.budget, unheard).plan,
      {.streams = placement.streams > 1 ? std::optional(placement.streams) : std::nullopt}, 0);
  std::set<std::string> engines;  // Each engine may read the whole file for its segment.
  for (const PlacedSegment& segment : placement.segments) engines.insert(segment.backend.engine);
  candidate.memory_kb = context_.whole_kb * std::ssize(engines) * placement.streams;
  return candidate;
}

void CostMeter::measure_together(std::span<const Placement* const> placements) {
  std::vector<const Placement*> waiting(placements.begin(), placements.end());
  while (true) {
    std::erase_if(waiting, [&](const Placement* each) { return has_failed(*each); });
    if (waiting.empty() || (has_failed(yardstick_) && !replace_yardstick(waiting))) return;
    if (measure_beside_yardstick(waiting)) return;
    set_fate(yardstick_, Fate::kFailed);
  }
}

// False if the yardstick failed, which leaves the others to be measured again.
bool CostMeter::measure_beside_yardstick(std::span<const Placement* const> placements) {
  std::vector<Candidate> candidates;
  std::vector<const Placement*> started{&yardstick_};
  started.insert(started.end(), placements.begin(), placements.end());
  for (const Placement* placement : std::exchange(started, {})) {
    try {
      candidates.push_back(candidate_for(*placement));
      started.push_back(placement);
    } catch (const Error&) {
      if (placement == &yardstick_) return false;
      set_fate(*placement, Fate::kFailed);  // An engine may well refuse a cut.
    }
  }

  RunnerTestbed testbed(*context_.setup->runner);
  SamplerSettings settings = context_.settings;
  settings.cooling.on &=
      std::exchange(should_cool_, false) && !context_.notices->has(WarningCode::kHot);
  ++context_.settings.seed;
  CostRounds rule(context_.budget->part(kShareForEachPlacement));
  const Samples samples =
      Sampler(testbed, system_clock(), *context_.budget, settings).sample(candidates, rule);
  context_.notices->add(samples.cooling);
  if (samples.interrupted) throw Interrupted();
  if (samples.series.front().error) return false;

  std::vector<CostRecord> records;
  for (std::size_t i = 1; i < started.size(); ++i) {
    const Series& series = samples.series[i];
    set_fate(*started[i], series.error ? Fate::kFailed : Fate::kMeasured);
    if (series.error) continue;
    CostRecord& record = records.emplace_back(cost_of(samples, i, candidates[i], testbed.device()));
    if (started[i]->is_whole()) record.segments.clear();  // A package's models are not pieces.
    record.placement = key_of(*started[i]);
    record.yardstick = key_of(yardstick_);
    disturbed_ += record.disturbed ? 1 : 0;
    should_cool_ |= std::ranges::any_of(series.blocks, &protocol::Block::throttled);
  }
  context_.cache->add(std::move(records));
  return true;
}

// With the fastest whose cost is known, or else with one of those waiting, which then starts the
// costs afresh.
bool CostMeter::replace_yardstick(std::span<const Placement* const> waiting) {
  const Wanted* fastest = nullptr;
  for (auto& [key, each] : wanted_) {
    each.cost = recall(each.placement);
    if (each.cost && each.placement.streams == 1 &&
        (fastest == nullptr || each.cost->time < fastest->cost->time))
      fastest = &each;
  }
  if (fastest != nullptr) {
    change_yardstick(fastest->placement);
    return true;
  }
  for (const Placement* placement : waiting) {
    Placement in_one_stream = *placement;
    in_one_stream.streams = 1;
    if (has_failed(in_one_stream)) continue;
    yardstick_ = std::move(in_one_stream);
    first_yardstick_ = key_of(yardstick_);
    yardstick_cost_.reset();
    return true;
  }
  return false;
}

}  // namespace nnlap
