#include "host/planner/survey.h"

#include "core/cutting/assemble.h"
#include "core/stats/order.h"

namespace nnlap {
namespace {

// The guesses for a cut, in nanoseconds. They are at the low end of what docs/benchmarks.md gives,
// since a trial corrects a guess that is too low, and none is made where one is too high.
constexpr double kGuessForCall = 10'000;
constexpr double kGuessForByte = 0.05;         // On each side: a change of layout.
constexpr double kGuessForTurn = 10'000;       // Caches hold the other backend's code and data.
constexpr double kGuessForOtherPool = 40'000;  // One pool of threads wakes while another spins.
constexpr double kGuessForAccelerator = 100'000;
constexpr double kGuessForHandOver = 2'000;
constexpr double kGuessForWaking = 50'000;

// An accelerator does one thing at a time, so only one lane has any.
bool may_have(const Crewing& crewing, std::size_t lane, const Target& target) {
  if (crewing.drives_accelerator && lane + 1 == crewing.lanes) return target.accelerator;
  if (target.accelerator) return crewing.lanes == 1 && !crewing.only_cpus;
  if (!crewing.cpus.empty()) return target.backend.cpus == crewing.cpus[lane];
  const int threads = target.backend.thread_count();
  return lane == 0 ? threads <= crewing.most_threads : threads == crewing.threads_each;
}

double guess_turn(const Target& from, const Target& to) {
  if (from.backend == to.backend) return 0;
  if (from.accelerator || to.accelerator) return kGuessForAccelerator;
  return from.backend.thread_count() > 1 && to.backend.thread_count() > 1 ? kGuessForOtherPool
                                                                          : kGuessForTurn;
}

PriceList guess_prices(const Pieces& pieces, std::span<const Target> targets, double cut_factor) {
  std::vector<double> cuts;
  for (const TaskGraph::Tensor& tensor : pieces.tasks().tensors())
    cuts.push_back(cut_factor * kGuessForByte * tensor.bytes);
  PriceList guesses;
  for (const Target& target : targets) {
    Prices& prices = guesses.prices.emplace_back(
        Prices{std::vector<double>(pieces.size()), cuts, cuts, cut_factor * kGuessForCall});
    for (std::size_t task = 0; task < pieces.size(); ++task) {
      for (const std::size_t unit : pieces.units_of({&task, 1}))
        prices.task[task] += target.times[unit];
    }
    std::vector<double>& turns = guesses.turns.emplace_back();
    for (const Target& to : targets) turns.push_back(cut_factor * guess_turn(target, to));
  }
  return guesses;
}

// In streams, segments are timed with one input in flight. Under the full load they take this many
// times as long.
double slowing_under_load(const Placement& placement, const Cost& cost) {
  if (placement.streams == 1) return 1;
  std::map<std::size_t, double> loads;
  for (std::size_t i = 0; i < cost.segments.size(); ++i)
    loads[placement.segments[i].lane] += cost.segments[i].transfer + cost.segments[i].time;
  const double busiest =
      std::ranges::max_element(loads, {}, [](const auto& lane) { return lane.second; })->second;
  return cost.time * placement.sessions() / std::max(busiest, 1.0);
}

}  // namespace

Survey::Survey(const Pieces& pieces, std::span<const Target> targets, double cut_factor)
    : pieces_(&pieces),
      targets_(targets),
      guesses_(guess_prices(pieces, targets, cut_factor)),
      fitted_(guesses_) {
  // The whole times are measured, so what one part turns out to lack, the others have.
  for (std::size_t target = 0; target < targets.size(); ++target) {
    if (!targets[target].runs_whole) continue;
    Observation& whole = observations_.emplace_back(Observation{.backend = target});
    whole.time = guesses_.prices[target].call;
    for (const double time : guesses_.prices[target].task) {
      whole.tasks.push_back(whole.tasks.size());
      whole.time += time;
    }
  }
}

void Survey::learn(const Placement& placement, const Cost& cost) {
  if (placement.is_whole()) return;
  if (placement.executor == Executor::kParallel) {
    observe_hand_overs(placement, cost);
    return;
  }
  observe(placement, cost);
  fitted_ = fit_prices(pieces_->tasks(), guesses_, observations_);
}

std::size_t Survey::target_of(const BackendSpec& backend) const {
  return std::ranges::find(targets_, backend, &Target::backend) - targets_.begin();
}

void Survey::observe(const Placement& placement, const Cost& cost) {
  const double slowing = slowing_under_load(placement, cost);
  // The first segment follows the last of the run before, whose threads may still be spinning.
  std::optional<std::size_t> previous;
  if (placement.executor != Executor::kPipeline)
    previous = target_of(placement.segments.back().backend);
  const auto units = units_by_segment(pieces_->cut_graph(), placement);
  for (std::size_t segment = 0; segment < units.size(); ++segment) {
    const std::size_t target = target_of(placement.segments[segment].backend);
    const SegmentTimes& times = cost.segments[segment];
    observations_.push_back({target, pieces_->tasks_of(units[segment]), previous,
                             slowing * (times.transfer + times.time)});
    if (placement.executor != Executor::kPipeline) previous = target;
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

PricedProcessors Survey::table_for(const Crewing& crewing) const {
  PricedProcessors priced{{pieces_->tasks()}};
  std::vector<std::size_t> targets;
  for (std::size_t lane = 0; lane < crewing.lanes; ++lane) {
    for (std::size_t target = 0; target < targets_.size(); ++target) {
      const BackendSpec& backend = targets_[target].backend;
      if (!may_have(crewing, lane, targets_[target]) || std::ranges::count(excluded_, backend) != 0)
        continue;
      targets.push_back(target);
      priced.backends.push_back(backend);
      priced.table.processors.push_back(
          {fitted_.prices[target], lane,
           crewing.lanes > 1 && backend.thread_count() > crewing.threads_each});
    }
  }
  const double hand_over = hand_overs_.empty() ? kGuessForHandOver : median_of(hand_overs_);
  const double waking = wakings_.empty() ? kGuessForWaking : median_of(wakings_);
  for (std::size_t from = 0; from < targets.size(); ++from) {
    std::vector<Passage>& row = priced.table.passages.emplace_back();
    for (const std::size_t to : targets)
      row.push_back({fitted_.turns[targets[from]][to],
                     priced.table.processors[from].alone ? waking : hand_over});
  }
  return priced;
}

double Survey::cut_cost(std::size_t from, std::size_t to, std::size_t tensor) const {
  return fitted_.prices[from].give[tensor] + fitted_.turns[from][to] +
         fitted_.prices[to].take[tensor];
}

}  // namespace nnlap
