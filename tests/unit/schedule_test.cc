#include <gtest/gtest.h>

#include "host/schedule/bound.h"
#include "host/schedule/fit.h"
#include "host/schedule/listing.h"
#include "host/schedule/search.h"
#include "host/schedule/stages.h"
#include "random_tables.h"

namespace nnlap::random_tables {
namespace {

double time_found(const CostTable& table, Wanted wanted = Wanted::kAny) {
  return Forecaster(table).play(find_schedule(table, wanted).value());
}

// A stem, two branches and a join, on one core of two or on both.
CostTable fork_on_two_cores(double speedup_on_both) {
  CostTable table{TaskGraph(4)};
  table.graph.add({0, {1, 2}});
  table.graph.add({1, {3}});
  table.graph.add({2, {3}});
  const std::vector<double> cuts(3, 1);
  const Prices narrow{{40, 50, 50, 40}, cuts, cuts};
  table.processors = {
      {narrow, 0},
      {narrow, 1},
      {{{20, 50 / speedup_on_both, 50 / speedup_on_both, 20}, cuts, cuts}, 0, true}};
  table.passages.assign(3, std::vector<Passage>(3));
  return table;
}

TEST(Scheduling, BranchesThatScaleBadlyRunSideBySideBetweenStretchesOnAllCores) {
  const CostTable table = fork_on_two_cores(1.1);
  EXPECT_DOUBLE_EQ(time_found(table), (20 + 1) + (1 + 50 + 1) + (2 + 20));
}

TEST(Scheduling, BranchesThatScaleWellAreNotSplitUnlessThatIsAskedFor) {
  const CostTable table = fork_on_two_cores(2);
  EXPECT_DOUBLE_EQ(time_found(table), 90);
  EXPECT_DOUBLE_EQ(time_found(table, Wanted::kSeveralLanes), 95);
  EXPECT_GT(time_found(table, Wanted::kOneLaneSplit), 95);
}

TEST(Scheduling, NoTaskGoesWhereItCannotRun) {
  CostTable table = fork_on_two_cores(2);
  table.processors[2].prices.task[3] = table.processors[0].prices.task[3] = kUnsupported;
  EXPECT_EQ(find_schedule(table).value().processor[3], 1);
  table.processors[1].prices.task[3] = kUnsupported;
  EXPECT_FALSE(find_schedule(table));
}

TEST(Scheduling, AChainGetsItsOptimum) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    std::mt19937_64 random(seed);
    CostTable table = make_table(random, 6, 3, 1, true);
    for (Processor& processor : table.processors) processor.lane = 0;
    EXPECT_NEAR(Forecaster(table).play(schedule_as_chain(table)), exhaustive_optimum(table), 1e-9)
        << "seed " << seed;
  }
}

TEST(Scheduling, SmallGraphsComeWithin3PercentOfTheOptimum) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    std::mt19937_64 random(seed);
    const CostTable table = make_table(random, 6, 3, 4, seed % 2 == 0);
    EXPECT_LE(time_found(table), 1.03 * exhaustive_optimum(table)) << "seed " << seed;
  }
}

TEST(Scheduling, ItIsNeverBehindPlainHeft) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    std::mt19937_64 random(seed);
    const CostTable table = make_table(random, 5 + (seed * 10), 2 + (seed % 3), 8, false);
    EXPECT_LE(time_found(table), plain_heft(table) * (1 + 1e-6)) << "seed " << seed;
  }
}

TEST(Fitting, PricesFromSomeCutsPredictOthers) {
  constexpr std::size_t kTasks = 12;
  std::mt19937_64 random(1);
  CostTable truth = make_table(random, kTasks, 2, 1, true);
  truth.processors[1].lane = 0;
  const auto cut_into = [&](std::size_t length, std::size_t first, const auto& backend_of) {
    std::vector<Observation> segments;
    for (std::size_t task = 0; task < kTasks; ++task) {
      const std::size_t backend = task == 0 || task % length == first ? backend_of(segments.size())
                                                                      : segments.back().backend;
      const Prices& prices = truth.processors[backend].prices;
      if (task == 0) segments.push_back({backend});
      if (task > 0 && task % length == first) {
        const std::size_t before = segments.back().backend;
        segments.back().time += truth.processors[before].prices.give[task - 1];
        segments.push_back(
            {backend, {}, before, prices.take[task - 1] + truth.passages[before][backend].turn});
      }
      segments.back().tasks.push_back(task);
      segments.back().time += prices.task[task];
    }
    return segments;
  };
  std::vector<Observation> seen = cut_into(3, 0, [](std::size_t segment) { return segment % 2; });
  for (const std::size_t backend : {0, 1}) {
    for (const auto& [length, first] :
         {std::pair<std::size_t, std::size_t>(kTasks, 0), {1, 0}, {2, 0}, {2, 1}})
      std::ranges::move(cut_into(length, first, [&](std::size_t) { return backend; }),
                        std::back_inserter(seen));
  }

  PriceList guesses{{truth.processors[0].prices, truth.processors[1].prices}, {{0, 1}, {1, 0}}};
  std::uniform_real_distribution<double> error(0.7, 1.3);
  for (Prices& prices : guesses.prices) {
    for (double& time : prices.task) time *= error(random);
    for (double& time : prices.take) time *= error(random) / 2;
  }
  const PriceList fitted = fit_prices(truth.graph, guesses, seen);
  CostTable learned = truth;
  for (const std::size_t backend : {0, 1}) {
    learned.processors[backend].prices = fitted.prices[backend];
    learned.passages[backend][1 - backend].turn = fitted.turns[backend][1 - backend];
  }
  Schedule schedule = schedule_as_chain(truth);
  for (int trial = 0; trial < 50; ++trial) {
    for (std::size_t& processor : schedule.processor) processor = random() % 2;
    EXPECT_NEAR(Forecaster(learned).play(schedule) / Forecaster(truth).play(schedule), 1, 0.03);
  }
}

// Tasks in a chain with cuts of 1 on each side, and a lane for each row of times.
CostTable chain_on_lanes(const std::vector<std::vector<double>>& times) {
  const std::size_t tasks = times.front().size();
  CostTable table{TaskGraph(tasks)};
  for (std::size_t task = 1; task < tasks; ++task) table.graph.add({task - 1, {task}});
  const std::vector<double> cuts(tasks - 1, 1);
  for (const std::vector<double>& row : times)
    table.processors.push_back({{row, cuts, cuts}, table.processors.size()});
  return table;
}

TEST(Pipelines, TheFasterLaneGetsMoreOfTheChain) {
  const auto found = find_stages(chain_on_lanes({std::vector(8, 30.0), std::vector(8, 10.0)}));
  EXPECT_EQ(found.value().stages.size(), 2);
  EXPECT_DOUBLE_EQ(found.value().period, 61);
}

TEST(Pipelines, ALaneMayHaveBothEnds) {
  const auto found = find_stages(chain_on_lanes({{5, 90, 5}, {kUnsupported, 20, kUnsupported}}));
  EXPECT_EQ(found.value().stages.size(), 3);
  EXPECT_DOUBLE_EQ(found.value().period, 22);
  EXPECT_FALSE(find_stages(chain_on_lanes({{5, kUnsupported}, {5, kUnsupported}})));
}

TEST(Bounds, EachTakesTheBestOfEveryTaskAndNoCut) {
  const std::array<double, 4> on_both{20, 45, 45, 20};
  const std::array<double, 4> on_one{40, 50, 40, 40};
  const std::array means{Means{on_both, 1}, Means{on_one, 0.5}};
  EXPECT_DOUBLE_EQ(least_time_in_line(means), 20 + 45 + 40 + 20);
  EXPECT_DOUBLE_EQ(least_time_of_path(fork_on_two_cores(1).graph, means), 20 + 45 + 20);
  EXPECT_DOUBLE_EQ(least_period(means), 20 + 25 + 20 + 20);
}

TEST(Bounds, AnAcceleratorTakesWhatItIsBestAtUntilItIsAsBusy) {
  const std::array<double, 3> on_cpus{10, 40, 30};
  const std::array<double, 3> on_accelerator{kUnsupported, 10, 30};
  EXPECT_DOUBLE_EQ(least_period(std::array{Means{on_cpus}, Means{on_accelerator, 0, true}}), 25);
}

}  // namespace
}  // namespace nnlap::random_tables
