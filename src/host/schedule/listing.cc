#include "host/schedule/listing.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace nnlap {
namespace {

std::vector<std::size_t> own_order(std::size_t count) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Passage mean_passage(const CostTable& table) {
  Passage sum;
  double pairs = 0;
  for (std::size_t from = 0; from < table.processors.size(); ++from) {
    for (std::size_t to = 0; to < table.processors.size(); ++to) {
      if (table.processors[from].lane == table.processors[to].lane) continue;
      sum.latency += table.passages[from][to].latency;
      sum.per_byte += table.passages[from][to].per_byte;
      ++pairs;
    }
  }
  return pairs == 0 ? sum : Passage{0, sum.latency / pairs, sum.per_byte / pairs};
}

// The longest way from each task to the end, at mean costs.
std::vector<double> upward_ranks(const CostTable& table) {
  const TaskGraph& graph = table.graph;
  const Passage passage = mean_passage(table);
  std::vector<double> ranks(graph.size());
  for (std::size_t task = graph.size(); task-- > 0;) {
    for (const std::size_t output : graph.outputs(task)) {
      const TaskGraph::Tensor& tensor = graph.tensors()[output];
      for (const std::size_t consumer : tensor.consumers)
        ranks[task] = std::max(ranks[task], ranks[consumer] + passage.delay(tensor.bytes));
    }
    double sum = 0;
    double able = 0;
    for (const Processor& processor : table.processors) {
      if (processor.prices.task[task] == kUnsupported) continue;
      sum += processor.prices.task[task];
      ++able;
    }
    ranks[task] += sum / std::max(able, 1.0);
  }
  return ranks;
}

struct Slot {
  double start = 0;
  double end = kUnsupported;
  std::size_t processor = 0;
};

// When one lane is idle.
class Gaps {
 public:
  double earliest_start(double ready, double duration) const {
    auto gap = by_end_.lower_bound(ready + duration);
    while (std::max(ready, gap->second) + duration > gap->first) ++gap;
    return std::max(ready, gap->second);
  }

  void fill(const Slot& slot) {
    if (slot.end == kUnsupported) return;
    const auto gap = by_end_.lower_bound(slot.end);
    const double start = std::exchange(gap->second, slot.end);
    if (gap->first == slot.end) by_end_.erase(gap);
    if (start < slot.start) by_end_[slot.start] = start;
  }

 private:
  std::map<double, double> by_end_{{kUnsupported, 0}};
};

Slot earliest_slot(const CostTable& table, std::size_t task, std::size_t candidate,
                   const std::vector<Slot>& slots, const Gaps& gaps) {
  const Processor& processor = table.processors[candidate];
  double ready = 0;
  double duration = processor.prices.task[task];
  bool is_cut = false;
  for (const std::size_t input : table.graph.inputs(task)) {
    const TaskGraph::Tensor& tensor = table.graph.tensors()[input];
    const Slot& made = slots[tensor.producer];
    const Processor& source = table.processors[made.processor];
    ready = std::max(
        ready, made.end + (source.lane == processor.lane
                               ? 0
                               : table.passages[made.processor][candidate].delay(tensor.bytes)));
    if (made.processor == candidate) continue;
    is_cut = true;
    duration += source.prices.give[input] + processor.prices.take[input];
  }
  if (is_cut) duration += processor.prices.call;
  const double start = gaps.earliest_start(ready, duration);
  return {start, start + duration, candidate};
}

}  // namespace

Schedule schedule_by_rank(const CostTable& table) {
  const std::vector<double> ranks = upward_ranks(table);
  Schedule schedule{own_order(ranks.size()), std::vector<std::size_t>(ranks.size())};
  std::ranges::stable_sort(schedule.order, std::greater(),
                           [&](std::size_t task) { return ranks[task]; });

  std::vector<Slot> slots(ranks.size());
  std::map<std::size_t, Gaps> gaps;
  for (const std::size_t task : schedule.order) {
    Slot& best = slots[task];
    for (const bool alone : {false, true}) {
      if (best.end != kUnsupported) break;
      for (std::size_t candidate = 0; candidate < table.processors.size(); ++candidate) {
        const Processor& processor = table.processors[candidate];
        if (processor.alone != alone || processor.prices.task[task] == kUnsupported) continue;
        const Slot slot = earliest_slot(table, task, candidate, slots, gaps[processor.lane]);
        if (slot.end < best.end) best = slot;
      }
    }
    if (best.end == kUnsupported) return {own_order(ranks.size()), schedule.processor};
    gaps[table.processors[best.processor].lane].fill(best);
    schedule.processor[task] = best.processor;
  }
  std::ranges::stable_sort(schedule.order, {}, [&](std::size_t task) { return slots[task].start; });
  return schedule;
}

Schedule order_with_few_turns(const TaskGraph& graph, std::vector<std::size_t> processor) {
  std::vector<std::size_t> waiting(graph.size());
  std::map<std::size_t, std::set<std::size_t>> ready_on;
  std::set<std::size_t> ready;
  const auto admit = [&](std::size_t task) {
    ready.insert(task);
    ready_on[processor[task]].insert(task);
  };
  for (std::size_t task = 0; task < graph.size(); ++task) {
    waiting[task] = graph.inputs(task).size();
    if (waiting[task] == 0) admit(task);
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    for (std::set<std::size_t>& own = ready_on[processor[*ready.begin()]]; !own.empty();) {
      order.push_back(own.extract(own.begin()).value());
      ready.erase(order.back());
      for (const std::size_t output : graph.outputs(order.back())) {
        for (const std::size_t consumer : graph.tensors()[output].consumers) {
          if (--waiting[consumer] == 0) admit(consumer);
        }
      }
    }
  }
  return {std::move(order), std::move(processor)};
}

Schedule schedule_as_chain(const CostTable& table) {
  const std::size_t count = table.graph.size();
  const std::size_t choices = table.processors.size();
  std::vector<std::vector<double>> giving;
  std::vector<std::vector<double>> taking;
  std::vector<double> best;  // For the tasks so far, by the processor of the last.
  for (const Processor& processor : table.processors) {
    giving.push_back(table.graph.sum_across(processor.prices.give));
    taking.push_back(table.graph.sum_across(processor.prices.take));
    best.push_back(processor.prices.call);
  }
  std::vector<std::vector<std::size_t>> came_from(count, own_order(choices));
  for (std::size_t task = 0; task < count; ++task) {
    std::vector<double> next = best;
    for (std::size_t to = 0; to < choices; ++to) {
      const Processor& processor = table.processors[to];
      for (std::size_t from = 0; task > 0 && from < choices; ++from) {
        const double with_cut = best[from] + giving[from][task] + table.passages[from][to].turn +
                                processor.prices.call + taking[to][task];
        if (from == to || with_cut >= next[to]) continue;
        next[to] = with_cut;
        came_from[task][to] = from;
      }
      next[to] += processor.lane == 0 ? processor.prices.task[task] : kUnsupported;
    }
    best = std::move(next);
  }
  Schedule schedule{own_order(count), std::vector<std::size_t>(count)};
  std::size_t processor = std::ranges::min_element(best) - best.begin();
  for (std::size_t task = count; task-- > 0; processor = came_from[task][processor])
    schedule.processor[task] = processor;
  return schedule;
}

}  // namespace nnlap
