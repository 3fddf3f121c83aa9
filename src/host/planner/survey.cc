#include "host/planner/survey.h"

#include <numeric>

#include "core/cutting/assemble.h"
#include "core/stats/order.h"

namespace nnlap {
namespace {

// A target this much slower than the best of its threads, on the whole model, is not cut up.
constexpr double kHopeless = 4;

// A target is worth closer study if the others would lose this share of the time without it.
constexpr double kWorthwhileShare = 0.02;
constexpr std::size_t kMostStudied = 4;

// Options are set against those of their own kind, with the same threads on the same CPUs.
using Means = std::tuple<int, std::string, bool>;
Means means_of(const Target& target) {
  return {target.backend.thread_count(), target.backend.cpus, target.accelerator};
}

// An accelerator does one thing at a time, so only one lane has any.
bool may_have(const Crewing& crewing, std::size_t lane, const Target& target) {
  if (crewing.drives_accelerator && lane + 1 == crewing.lanes) return target.accelerator;
  if (target.accelerator) return crewing.lanes == 1;
  if (!crewing.cpus.empty()) return target.backend.cpus == crewing.cpus[lane];
  const int threads = target.backend.thread_count();
  return lane == 0 ? threads <= crewing.most_threads : threads == crewing.threads_each;
}

}  // namespace

Survey::Survey(const Pieces& pieces, std::span<const Target> targets, CostMeter& meter)
    : pieces_(&pieces), targets_(targets), meter_(&meter), probes_(pieces, targets) {}

void Survey::probe(const ExecTimes& imported, std::size_t cpus, bool every_target) {
  std::vector<std::size_t> order(targets_.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Placement> placements;
  for (const std::size_t target : order)
    placements.push_back(probes_.in_runs(target, pieces_->size()));
  const auto uncut = measure(placements, Budget::kProbing);
  std::erase_if(order, [&](std::size_t target) { return !uncut[target]; });
  std::ranges::stable_sort(order, {}, [&](std::size_t target) { return uncut[target]->time; });
  if (!order.empty()) meter_->change_yardstick(placements[order.front()]);
  std::map<Means, double> best_whole;
  for (const std::size_t target : order) {
    if (targets_[target].runs_whole)
      best_whole.emplace(means_of(targets_[target]), uncut[target]->time);
  }
  std::erase_if(order, [&](std::size_t target) {
    const auto best = best_whole.find(means_of(targets_[target]));
    return import(imported, target) || (!every_target && best != best_whole.end() &&
                                        uncut[target]->time > kHopeless * best->second);
  });

  placements.clear();
  for (const std::size_t target : order) placements.push_back(probes_.in_runs(target, 1));
  const auto apart = measure(placements, Budget::kProbing);
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (apart[i]) priced_.insert(order[i]);
  }

  const std::vector<std::size_t> studied = promising(order);
  const auto narrow = std::ranges::find_if(studied, [&](std::size_t target) {
    return !targets_[target].accelerator &&
           2 * static_cast<std::size_t>(targets_[target].backend.thread_count()) <= cpus;
  });
  if (narrow != studied.end()) probe_side_by_side(*narrow);
  placements.clear();
  for (std::size_t later = 1; later < studied.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier)
      placements.push_back(
          probes_.alternating(studied[earlier], studied[later], Executor::kLinear));
  }
  for (const std::size_t first : {0, 1}) {
    for (const std::size_t target : studied)
      placements.push_back(probes_.in_runs(target, 2, first));
  }
  measure(placements, Budget::kProbing);
}

// The targets that are the fastest on some pieces, among all or among those with no more threads.
std::vector<std::size_t> Survey::promising(std::span<const std::size_t> targets) const {
  const auto total = [&](std::optional<std::size_t> without, int most_threads) {
    double sum = 0;
    for (std::size_t task = 0; task < pieces_->size(); ++task) {
      double best = kUnsupported;
      for (const std::size_t other : priced_) {
        if (other != without && targets_[other].backend.thread_count() <= most_threads)
          best = std::min(best, fitted_.prices[other].task[task]);
      }
      sum += best;
    }
    return sum;
  };
  std::vector<std::size_t> found;
  std::set<Means> seen;
  for (const std::size_t target : targets) {
    if (!priced_.contains(target)) continue;
    const int threads = targets_[target].backend.thread_count();
    const bool is_fastest_whole = seen.insert(means_of(targets_[target])).second;
    const bool worthwhile = found.size() < kMostStudied &&
                            total(target, threads) > (1 + kWorthwhileShare) * total({}, threads);
    if (is_fastest_whole || worthwhile) found.push_back(target);
  }
  return found;
}

void Survey::probe_side_by_side(std::size_t target) {
  const Placement alone = probes_.in_runs(target, pieces_->size());
  Placement twice = alone;
  twice.streams = 2;
  const auto costs = meter_->measure(std::array{alone, twice}, Budget::kProbing);
  if (costs[0] && costs[1])
    crowding_ = std::max(1.0, twice.streams * costs[1]->time / costs[0]->time);
  measure(std::array{probes_.alternating(target, target, Executor::kParallel)}, Budget::kProbing);
}

std::vector<std::optional<Cost>> Survey::measure(std::span<const Placement> placements,
                                                 double until) {
  std::vector<std::optional<Cost>> costs = meter_->measure(placements, until);
  for (std::size_t i = 0; i < costs.size(); ++i) {
    if (!costs[i] || placements[i].streams > 1) continue;
    if (placements[i].executor == Executor::kParallel) {
      observe_hand_overs(placements[i], *costs[i]);
    } else {
      observe(placements[i], *costs[i]);
    }
  }
  fitted_ = fit_prices(pieces_->tasks(), targets_.size(), observations_);
  return costs;
}

std::size_t Survey::target_of(const BackendSpec& backend) const {
  return std::ranges::find(targets_, backend, &Target::backend) - targets_.begin();
}

void Survey::observe(const Placement& placement, const Cost& cost) {
  std::optional<std::size_t> previous;
  const auto units = units_by_segment(pieces_->cut_graph(), placement);
  for (std::size_t segment = 0; segment < units.size(); ++segment) {
    const std::size_t target = target_of(placement.segments[segment].backend);
    const double time = placement.is_whole()
                            ? cost.time
                            : cost.segments[segment].transfer + cost.segments[segment].time;
    observations_.push_back(
        {target, pieces_->tasks_of(units[segment]), std::exchange(previous, target), time});
  }
}

void Survey::observe_hand_overs(const Placement& placement, const Cost& cost) {
  bool asleep = false;
  for (std::size_t i = 1; i < cost.segments.size(); ++i) {
    asleep |= placement.segments[i - 1].alone;
    if (placement.segments[i].lane == 0) continue;
    (std::exchange(asleep, false) ? wakings_ : hand_overs_).push_back(cost.segments[i].transfer);
  }
}

bool Survey::import(const ExecTimes& imported, std::size_t target) {
  const CutGraph& graph = pieces_->cut_graph();
  std::vector<Observation> found;
  for (std::size_t task = 0; task < pieces_->size(); ++task) {
    if (!probes_.runs(target, task)) continue;
    double sum = 0;
    for (const std::size_t unit : pieces_->units_of({&task, 1})) {
      for (const std::size_t op : graph.units()[unit].operators) {
        const auto time =
            imported.time_of(targets_[target].backend, graph.graph().operators[op], graph.values());
        if (!time || *time == kUnsupported) return false;
        sum += *time;
      }
    }
    found.push_back({target, {task}, std::nullopt, sum});
  }
  std::ranges::move(found, std::back_inserter(observations_));
  priced_.insert(target);
  return true;
}

PricedProcessors Survey::table_for(const Crewing& crewing) const {
  PricedProcessors priced{{pieces_->tasks()}};
  std::vector<std::size_t> targets;
  for (std::size_t lane = 0; lane < crewing.lanes; ++lane) {
    for (const std::size_t target : priced_) {
      const int threads = targets_[target].backend.thread_count();
      if (!may_have(crewing, lane, targets_[target])) continue;
      targets.push_back(target);
      priced.backends.push_back(targets_[target].backend);
      priced.table.processors.push_back(
          {fitted_.prices[target], lane, crewing.lanes > 1 && threads > crewing.threads_each});
    }
  }
  const double hand_over = hand_overs_.empty() ? 0 : median_of(hand_overs_);
  const double waking = wakings_.empty() ? hand_over : median_of(wakings_);
  for (std::size_t from = 0; from < targets.size(); ++from) {
    std::vector<Passage>& row = priced.table.passages.emplace_back();
    for (const std::size_t to : targets)
      row.push_back({fitted_.turns[targets[from]][to],
                     priced.table.processors[from].alone ? waking : hand_over});
  }
  return priced;
}

std::optional<double> Survey::cut_cost(std::size_t from, std::size_t to, std::size_t tensor) const {
  if (!priced_.contains(from) || !priced_.contains(to)) return std::nullopt;
  return fitted_.prices[from].give[tensor] + fitted_.turns[from][to] +
         fitted_.prices[to].take[tensor];
}

}  // namespace nnlap
