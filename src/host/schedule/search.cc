#include "host/schedule/search.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <span>

#include "host/schedule/forecast.h"
#include "host/schedule/listing.h"

namespace nnlap {
namespace {

// Tasks played through in one annealing, and the most schedules that may come to.
constexpr std::size_t kEffort = 1'500'000;
constexpr std::size_t kMostTrials = 40'000;

// A move that loses this share of the time of an average task is first taken about one time in
// three.
constexpr double kFirstHeat = 0.5;
constexpr double kLastHeat = 0.002;

// Of two schedules that are forecast alike, the one with fewer cuts is the safer.
constexpr double kRiskOfSegment = 1e-9;

struct Scored {
  Schedule schedule;
  double time = kUnsupported;
};

class Search {
 public:
  Search(const CostTable& table, Wanted wanted, double effort)
      : table_(&table), wanted_(wanted), effort_(effort), forecaster_(table) {}

  Scored run() {
    const Schedule chain = schedule_as_chain(*table_);
    Scored in_line = scored(chain);
    for (const std::size_t processor : choices(true))
      in_line = better(std::move(in_line),
                       scored({chain.order, std::vector(chain.order.size(), processor)}));
    if (in_line.time == kUnsupported) in_line.schedule = chain;
    if (wanted_ == Wanted::kOneLaneSplit || choices(true).size() == choices(false).size())
      return anneal(std::move(in_line), choices(true));

    // Going from all the cores to branches side by side takes many moves at once, so each is
    // improved apart, and then each region takes the better.
    std::vector<std::size_t> narrow = choices(false);
    std::erase_if(narrow,
                  [&](std::size_t processor) { return table_->processors[processor].alone; });
    Scored mixed = anneal(scored(schedule_by_rank(*table_)), narrow);
    adopt_regions(mixed, in_line.schedule);
    return better(anneal(std::move(mixed), choices(false)), std::move(in_line));
  }

 private:
  static Scored better(Scored first, Scored second) {
    return second.time < first.time ? std::move(second) : std::move(first);
  }

  std::vector<std::size_t> choices(bool first_lane_only) const {
    std::vector<std::size_t> processors;
    for (std::size_t i = 0; i < table_->processors.size(); ++i) {
      if (!first_lane_only || table_->processors[i].lane == 0) processors.push_back(i);
    }
    return processors;
  }

  double score(const Schedule& schedule) {
    const double time = forecaster_.play(schedule);
    const std::size_t segments = forecaster_.stretches().size();
    if (wanted_ == Wanted::kOneLaneSplit && segments < 2) return kUnsupported;
    if (wanted_ == Wanted::kSeveralLanes && forecaster_.lanes_used() < 2) return kUnsupported;
    return time * (1 + (kRiskOfSegment * static_cast<double>(segments)));
  }

  Scored scored(Schedule schedule) {
    const double time = score(schedule);
    return {std::move(schedule), time};
  }

  std::size_t trials_allowed() const {
    const std::size_t most = std::min(kMostTrials, kEffort / table_->graph.size());
    return static_cast<std::size_t>(effort_ * static_cast<double>(most));
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }
  double fraction() { return std::generate_canonical<double, 53>(random_); }

  bool feeds(std::size_t producer, std::size_t consumer) const {
    const TaskGraph& graph = table_->graph;
    return std::ranges::any_of(graph.inputs(consumer), [&](std::size_t tensor) {
      return graph.tensors()[tensor].producer == producer;
    });
  }

  // To anywhere between its last producer and its first consumer.
  void shift(std::vector<std::size_t>& order, std::size_t position) {
    const std::size_t task = order[position];
    std::size_t first = position;
    std::size_t last = position;
    while (first > 0 && !feeds(order[first - 1], task)) --first;
    while (last + 1 < order.size() && !feeds(task, order[last + 1])) ++last;
    const std::size_t target = first + below(last - first + 1);
    for (; position < target; ++position) std::swap(order[position], order[position + 1]);
    for (; position > target; --position) std::swap(order[position], order[position - 1]);
  }

  void make_move(Schedule& schedule, std::span<const std::size_t> processors) {
    constexpr std::size_t kLongestRange = 12;
    const std::size_t position = below(schedule.order.size());
    const std::size_t task = schedule.order[position];
    const std::size_t from = schedule.processor[task];
    const std::size_t to = processors[below(processors.size())];
    const auto range = std::span(schedule.order)
                           .subspan(position, std::min(2 + below(kLongestRange),
                                                       schedule.order.size() - position));
    switch (below(6)) {
      case 0:
        schedule.processor[task] = to;
        break;
      case 1:
        schedule.processor[task] = to;
        [[fallthrough]];
      case 2:
        shift(schedule.order, position);
        break;
      case 3:
        for (const std::size_t other : range) schedule.processor[other] = to;
        break;
      default:
        // One processor's tasks go to another, and half of the time the other's come back.
        for (const bool exchange = below(2) == 0; const std::size_t other : range) {
          std::size_t& processor = schedule.processor[other];
          if (processor == from) {
            processor = to;
          } else if (exchange && processor == to) {
            processor = from;
          }
        }
    }
  }

  Scored anneal(Scored best, std::span<const std::size_t> processors) {
    const std::size_t tasks = table_->graph.size();
    const std::size_t trials = processors.empty() ? 0 : trials_allowed();
    Scored current = best;
    Scored next;
    for (std::size_t trial = 0; trial < trials; ++trial) {
      const double temperature =
          kFirstHeat * std::pow(kLastHeat / kFirstHeat,
                                static_cast<double>(trial) / static_cast<double>(trials));
      next.schedule = current.schedule;
      make_move(next.schedule, processors);
      next.time = score(next.schedule);
      const double allowed_loss =
          -temperature * std::log1p(-fraction()) / static_cast<double>(tasks);
      if (next.time == kUnsupported || next.time > current.time * (1 + allowed_loss)) continue;
      std::swap(current, next);
      if (current.time < best.time) best = current;
    }
    return best;
  }

  // A region ends where both schedules have done the same tasks. The donor's are in their own
  // order.
  void adopt_regions(Scored& mixed, const Schedule& donor) {
    const std::size_t tasks = donor.order.size();
    std::vector<std::size_t> edges{0};
    for (std::size_t position = 0, highest = 0; position < tasks; ++position) {
      highest = std::max(highest, mixed.schedule.order[position]);
      if (highest == position) edges.push_back(position + 1);
    }
    std::size_t trials = trials_allowed();
    // One region alone may not pay for its two cuts where several in a row do.
    for (std::size_t width = 1; width < edges.size(); ++width) {
      for (std::size_t first = 0; first + width < edges.size() && trials > 0; ++first, --trials) {
        Schedule trial = mixed.schedule;
        for (std::size_t task = edges[first]; task < edges[first + width]; ++task) {
          trial.order[task] = task;
          trial.processor[task] = donor.processor[task];
        }
        mixed = better(std::move(mixed), scored(std::move(trial)));
      }
    }
  }

  const CostTable* table_;
  Wanted wanted_;
  double effort_;
  Forecaster forecaster_;
  std::mt19937_64 random_;
};

}  // namespace

std::optional<Schedule> find_schedule(const CostTable& table, Wanted wanted, double effort) {
  if (table.graph.size() == 0 || table.processors.empty()) return std::nullopt;
  Scored found = Search(table, wanted, effort).run();
  if (found.time == kUnsupported) return std::nullopt;
  return std::move(found.schedule);
}

}  // namespace nnlap
