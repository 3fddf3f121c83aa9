#include "core/stats/by_sample.h"

#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "core/stats/duel.h"
#include "host/result/findings.h"

namespace nnlap {
namespace {

SampleCosts costs_of(std::uint32_t samples, std::uint32_t runs,
                     const std::function<double(std::uint32_t)>& time_of_sample) {
  std::vector<double> times;
  std::vector<std::uint32_t> order;
  for (std::uint32_t run = 0; run < runs; ++run)
    times.push_back(time_of_sample(order.emplace_back(run % samples)));
  return costs_by_sample(times, order);
}

double one(std::uint32_t /*sample*/) { return 1; }

TEST(BySample, FindsAFewSlowSamplesThatRanTwice) {
  const auto slow = costs_of(1000, 2000, [](std::uint32_t i) { return i < 2 ? 501 : 1; });
  const auto mean = uneven_mean_ratio(costs_of(1000, 2000, one), slow, kUsualRisk);
  ASSERT_TRUE(mean);
  EXPECT_DOUBLE_EQ(mean->ratio, 2);
  EXPECT_EQ(mean->verdict(), Verdict::kSlower);
}

TEST(BySample, TakesNoSingleRunForASlowSample) {
  const auto held_up = costs_of(12, 12, [](std::uint32_t i) { return i == 5 ? 1e4 : 1; });
  EXPECT_FALSE(uneven_mean_ratio(costs_of(12, 12, one), held_up, kUsualRisk));
}

TEST(BySample, LeavesAnEvenChangeAndUnlikeSamplesToTheMedian) {
  const auto late = [](std::uint32_t i) { return i < 60 ? 1.0 : 40.0; };
  const auto doubled = costs_of(100, 300, [&](std::uint32_t i) { return 2 * late(i); });
  EXPECT_FALSE(uneven_mean_ratio(costs_of(100, 300, late), doubled, kUsualRisk));
  EXPECT_FALSE(uneven_mean_ratio(costs_of(100, 50, late), doubled, kUsualRisk));
}

TEST(BySample, SeldomTakesABusyMachineForSlowSamples) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> jitter(0, 0.1);
  for (const double share : {0.01, 0.1, 0.4}) {
    std::bernoulli_distribution held_up(share);
    const auto noisy = [&](std::uint32_t) { return jitter(random) + (held_up(random) ? 20 : 0); };
    for (const auto& [samples, runs] : {std::pair(4, 12), {4, 400}, {100, 100}, {100, 300}}) {
      int alarms = 0;
      for (int trial = 0; trial < 200; ++trial) {
        const SampleCosts a = costs_of(samples, runs, noisy);
        const auto mean = uneven_mean_ratio(a, costs_of(samples, runs, noisy), kUsualRisk);
        alarms += mean && mean->verdict() == Verdict::kSlower ? 1 : 0;
      }
      EXPECT_LE(alarms, 10) << share << " of " << runs << " runs on " << samples << " samples";
    }
  }
}

TEST(Duel, ComparesOnlyTheSamplesThatBothReached) {
  const auto late = [](std::uint32_t i) { return i < 3 ? 1.0 : 40.0; };
  Duel duel;
  duel.add(0, {40, costs_of(10, 10, late)}, {1, costs_of(10, 3, late)});
  EXPECT_DOUBLE_EQ(duel.estimate(kUsualRisk)->ratio, 1);
}

// Each is twice as fast as the one before.
std::optional<std::size_t> best_of(const std::vector<Agreement>& checks) {
  Findings findings;
  for (std::size_t b = 0; b < checks.size(); ++b) {
    Result& result = findings.results.emplace_back();
    result.timing.emplace();
    result.check.status = checks[b];
    for (std::size_t a = 0; a < b; ++a) findings.comparisons.push_back({a, b, {0.5}});
  }
  return findings.best([](const Result&) { return true; });
}

TEST(Standing, OutranksSpeed) {
  using enum Agreement;
  EXPECT_EQ(best_of({kPass, kPass, kUnchecked, kDiffers}), 1);
  EXPECT_EQ(best_of({kUnchecked, kUnchecked, kDiffers}), 1);
  EXPECT_EQ(best_of({kDiffers, kDiffers}), std::nullopt);
}

}  // namespace
}  // namespace nnlap
