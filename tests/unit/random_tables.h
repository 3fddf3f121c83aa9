#pragma once

#include <numeric>
#include <random>

#include "host/schedule/forecast.h"

// Cost tables of unlike processors, and two plain schedulers to hold ours against.
namespace nnlap::random_tables {

// Each task uses one or two of the `reach` before it.
inline std::vector<std::vector<std::size_t>> make_consumers(std::mt19937_64& random,
                                                            std::size_t tasks, std::size_t reach) {
  std::vector<std::vector<std::size_t>> consumers(tasks);
  for (std::size_t task = 1; task < tasks; ++task) {
    for (std::size_t count = 1 + (random() % 2); count > 0; --count) {
      std::vector<std::size_t>& list = consumers[task - 1 - (random() % std::min(task, reach))];
      if (list.empty() || list.back() != task) list.push_back(task);
    }
  }
  return consumers;
}

inline CostTable make_table(std::mt19937_64& random, std::size_t tasks, std::size_t processors,
                            std::size_t reach, bool priced_cuts) {
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto consumers = make_consumers(random, tasks, reach);
  CostTable table{TaskGraph(tasks)};
  std::vector<double> work;
  for (std::size_t task = 0; task < tasks; ++task) {
    work.push_back(uniform(1, 20));
    if (!consumers[task].empty()) table.graph.add({task, consumers[task], uniform(0, 6)});
  }
  for (std::size_t lane = 0; lane < processors; ++lane) {
    Prices& prices = table.processors.emplace_back(Processor{{}, lane}).prices;
    const double slowness = uniform(0.6, 2);
    for (const double amount : work) prices.task.push_back(amount * slowness * uniform(0.4, 1.6));
    for (std::size_t i = 0; i < table.graph.tensors().size(); ++i) {
      prices.take.push_back(priced_cuts ? uniform(0, 2) : 0);
      prices.give.push_back(priced_cuts ? uniform(0, 2) : 0);
    }
    std::vector<Passage>& row = table.passages.emplace_back();
    while (row.size() < processors)
      row.push_back({priced_cuts && row.size() != lane ? uniform(0, 2) : 0, uniform(0, 2),
                     uniform(0.2, 1.5)});
  }
  return table;
}

// Every assignment in every order that can run.
inline double exhaustive_optimum(const CostTable& table) {
  const std::size_t tasks = table.graph.size();
  Forecaster forecaster(table);
  Schedule schedule{std::vector<std::size_t>(tasks), std::vector<std::size_t>(tasks)};
  std::iota(schedule.order.begin(), schedule.order.end(), 0);
  const auto position = [&](std::size_t task) { return std::ranges::find(schedule.order, task); };
  const auto runs_forward = [&](const TaskGraph::Tensor& tensor) {
    return std::ranges::all_of(tensor.consumers, [&](std::size_t consumer) {
      return position(tensor.producer) < position(consumer);
    });
  };
  double best = kUnsupported;
  do {
    if (!std::ranges::all_of(table.graph.tensors(), runs_forward)) continue;
    for (std::size_t carried = 0; carried < tasks;) {
      best = std::min(best, forecaster.play(schedule));
      for (carried = 0; carried < tasks && ++schedule.processor[carried] == table.processors.size();
           ++carried)
        schedule.processor[carried] = 0;
    }
  } while (std::ranges::next_permutation(schedule.order).found);
  return best;
}

inline std::vector<std::size_t> heft_order(const CostTable& table) {
  const std::size_t count = table.processors.size();
  std::vector<double> ranks(table.graph.size());
  for (std::size_t task = ranks.size(); task-- > 0;) {
    for (const std::size_t output : table.graph.outputs(task)) {
      const TaskGraph::Tensor& tensor = table.graph.tensors()[output];
      double delay = 0;
      for (std::size_t pair = 0; pair < count * count; ++pair)
        delay += pair / count == pair % count
                     ? 0
                     : table.passages[pair / count][pair % count].delay(tensor.bytes) /
                           static_cast<double>(count * (count - 1));
      for (const std::size_t consumer : tensor.consumers)
        ranks[task] = std::max(ranks[task], ranks[consumer] + delay);
    }
    for (const Processor& processor : table.processors)
      ranks[task] += processor.prices.task[task] / static_cast<double>(count);
  }
  std::vector<std::size_t> order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](std::size_t task) { return ranks[task]; });
  return order;
}

// The makespan of HEFT as published, by its own reckoning. It knows no price of a cut.
inline double plain_heft(const CostTable& table) {
  struct Busy {
    double start = 0;
    double end = kUnsupported;
    std::size_t processor = 0;
  };
  std::vector<Busy> placed(table.graph.size());
  std::vector<std::vector<Busy>> timelines(table.processors.size());
  for (const std::size_t task : heft_order(table)) {
    for (std::size_t processor = 0; processor < timelines.size(); ++processor) {
      const double duration = table.processors[processor].prices.task[task];
      double start = 0;
      for (const std::size_t input : table.graph.inputs(task)) {
        const TaskGraph::Tensor& tensor = table.graph.tensors()[input];
        const Busy& source = placed[tensor.producer];
        start = std::max(
            start,
            source.end + (source.processor == processor
                              ? 0
                              : table.passages[source.processor][processor].delay(tensor.bytes)));
      }
      for (const Busy& busy : timelines[processor]) {
        if (busy.start < start + duration) start = std::max(start, busy.end);
      }
      if (start + duration < placed[task].end) placed[task] = {start, start + duration, processor};
    }
    std::vector<Busy>& timeline = timelines[placed[task].processor];
    timeline.insert(std::ranges::upper_bound(timeline, placed[task].start, {}, &Busy::start),
                    placed[task]);
  }
  return std::ranges::max(placed, {}, &Busy::end).end;
}

}  // namespace nnlap::random_tables
