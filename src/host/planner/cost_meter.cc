#include "host/planner/cost_meter.h"

#include <cmath>
#include <list>
#include <numeric>

#include "core/base/text.h"
#include "core/stats/order.h"
#include "host/measure/segment_times.h"
#include "host/workload/backend_choice.h"
#include "host/workload/placing/arrange.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostTogether = 4;  // Each holds the model in memory.
constexpr Nanoseconds kCostRoundTime = 5 * kMillisecond;
constexpr std::int64_t kMostCostRoundRuns = 64;
constexpr int kLeastCostRounds = 3;
constexpr int kMostCostRounds = 15;
constexpr double kShareForEachPlacement = 0.008;

double time_an_inference(const protocol::Block& block, int streams) {
  return streams > 1 ? kSecond / block.throughput
                     : median_of(std::vector<double>(block.times.begin(), block.times.end()));
}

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
      key += fmt::format(", worker {}{}", segment.worker, segment.alone ? ", alone" : "");
  }
  return key;
}

// One placement's rounds, each as a share of the yardstick's time in the same round.
struct CostMeter::Timed {
  const Placement* placement;
  LiveSession trial;
  std::vector<double> times;
  std::vector<SegmentSpan> spans;  // As if the yardstick took a second.

  void add(const protocol::Block& block, double yardstick) {
    times.push_back(time_an_inference(block, placement->streams) / yardstick);
    const auto scale = [&](Nanoseconds time) {
      return std::llround(static_cast<double>(time) / yardstick * kSecond);
    };
    for (const auto& [ready, start, end, worker] : block.segments)
      spans.push_back({scale(ready), scale(start), scale(end)});
  }
};

CostMeter::CostMeter(const Setup& setup, Placement yardstick, CostCache& cache, BackendKeys& keys,
                     Budget& budget)
    : setup_(&setup),
      yardstick_(std::move(yardstick)),
      first_yardstick_(keys.key_of(yardstick_)),
      cache_(&cache),
      keys_(&keys),
      budget_(&budget) {}

std::vector<std::optional<Cost>> CostMeter::measure(std::span<const Placement> placements,
                                                    double until) {
  std::vector<const Placement*> missing;
  for (const Placement& placement : placements) {
    const Fate fate = fates_
                          .try_emplace(keys_->key_of(placement),
                                       recall(placement) ? Fate::kCached : Fate::kSkipped)
                          .first->second;
    if (fate == Fate::kSkipped) missing.push_back(&placement);
  }
  for (std::span rest(missing); !rest.empty() && !budget_->has_spent(until);) {
    const auto batch = rest.first(std::min(rest.size(), kMostTogether));
    measure_together(batch);
    for (const Placement* placement : batch)
      fates_[keys_->key_of(*placement)] = recall(*placement) ? Fate::kMeasured : Fate::kFailed;
    rest = rest.subspan(batch.size());
  }
  std::vector<std::optional<Cost>> costs;
  for (const Placement& placement : placements) costs.push_back(recall(placement));
  return costs;
}

void CostMeter::change_yardstick(Placement yardstick) {
  yardstick_cost_ = recall(yardstick)->time;
  yardstick_ = std::move(yardstick);
  yardstick_trial_.reset();
}

TrialCounts CostMeter::counts() const {
  const auto count = [&](Fate fate) {
    return std::ranges::count(fates_, fate, &decltype(fates_)::value_type::second);
  };
  return {count(Fate::kMeasured), count(Fate::kCached), count(Fate::kSkipped),
          count(Fate::kFailed)};
}

std::optional<Cost> CostMeter::recall(const Placement& placement) {
  const std::string key = keys_->key_of(placement);
  const CostRecord* record = cache_->find(key, first_yardstick_);
  const auto yardstick_cost =
      record != nullptr ? cache_->first_time_of(first_yardstick_) : yardstick_cost_;
  if (record == nullptr) record = cache_->find(key, keys_->key_of(yardstick_));
  const bool has_segments = !placement.is_whole() && placement.streams == 1;
  if (record == nullptr || (has_segments && record->segments.size() != placement.segments.size()))
    return std::nullopt;
  const double factor = *yardstick_cost / record->yardstick_time;
  Cost cost{record->time * factor};
  for (const SegmentTimes& times : record->segments) cost.segments.push_back(scaled(times, factor));
  return cost;
}

LiveSession CostMeter::open(const Placement& placement) const {
  budget_->report("measuring costs");
  Notices unheard;
  LiveSession trial = setup_->open(load_placement(*setup_, placement, *budget_, unheard).plan,
                                   "measuring costs", placement.streams);
  trial.run({.stage = Mark::kFirstRun});
  trial.run(
      {.most_runs = kMostCostRoundRuns, .duration = 4 * kCostRoundTime, .stage = Mark::kWarmup});
  return trial;
}

protocol::Block CostMeter::run_round(LiveSession& trial, const Placement& placement) {
  const bool in_streams = placement.streams > 1;
  const bool one_thread = !in_streams && placement.threads() == 1;
  // A throughput counts parts of runs at its edges, so it needs a longer block.
  protocol::Block block =
      trial.run({.most_runs = kMostCostRoundRuns * (in_streams ? kMostCostRoundRuns : 1),
                 .duration = kCostRoundTime * (in_streams ? 4 : 1),
                 .lead_in = true,
                 .stage = Mark::kWarmup,
                 .start_on_cpu = one_thread ? last_cpu_ : std::nullopt,
                 .time_segments = !in_streams && !placement.is_whole()});
  if (one_thread) last_cpu_ = block.cpu;
  return block;
}

void CostMeter::measure_together(std::span<const Placement* const> placements) {
  if (!yardstick_trial_) yardstick_trial_.emplace(open(yardstick_));
  std::list<Timed> all;
  for (const Placement* placement : placements) {
    try {
      all.push_back({placement, open(*placement)});
    } catch (const Error&) {
      continue;  // An engine may well refuse a cut. No plan will have it.
    }
  }
  std::vector<double> yardstick_times{
      time_an_inference(run_round(*yardstick_trial_, yardstick_), 1)};
  const Nanoseconds deadline = now() + (budget_->part(kShareForEachPlacement) * std::ssize(all));
  for (int round = 0;
       !all.empty() && round < kMostCostRounds && (round < kLeastCostRounds || now() < deadline);
       ++round, all.reverse()) {
    budget_->report("measuring costs");
    std::vector<protocol::Block> blocks;
    all.remove_if([&](Timed& timed) {
      try {
        blocks.push_back(run_round(timed.trial, *timed.placement));
        return false;
      } catch (const Error&) {
        return true;
      }
    });
    const double before = yardstick_times.back();
    yardstick_times.push_back(time_an_inference(run_round(*yardstick_trial_, yardstick_), 1));
    auto block = blocks.begin();
    for (Timed& timed : all) timed.add(*block++, std::midpoint(before, yardstick_times.back()));
  }

  const double yardstick = median_of(yardstick_times);
  std::vector<CostRecord> records;
  for (const Timed& timed : all) {
    CostRecord& record =
        records.emplace_back(keys_->key_of(*timed.placement), keys_->key_of(yardstick_), yardstick,
                             median_of(timed.times) * yardstick);
    for (const SegmentTimes& times : median_segment_times(
             timed.spans, timed.spans.empty() ? 0 : timed.placement->segments.size()))
      record.segments.push_back(scaled(times, yardstick / kSecond));
  }

  cache_->add(std::move(records));
}

}  // namespace nnlap
