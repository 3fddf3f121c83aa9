#include "host/history/steps.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "host/history/rise.h"

namespace nnlap {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr int kYears = 200;
constexpr std::size_t kNightsInAYear = 365;

struct Weather {
  double noise = 0.02;
  double spikes = 0;      // The share of nights that are slower.
  double tallest = 2;     // They are slower by a factor from 1.3 to this.
  double claimed = 0.02;  // The reach of each night's own interval.
};

std::vector<NightlyValue> simulate_nights(int seed, const Weather& weather,
                                          std::size_t count = kNightsInAYear) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> noise(0, weather.noise);
  std::bernoulli_distribution has_spike(weather.spikes);
  std::uniform_real_distribution<double> spike(1.3, weather.tallest);
  std::vector<NightlyValue> series;
  while (series.size() < count) {
    const double usual = std::exp(noise(random));
    series.push_back({has_spike(random) ? usual * spike(random) : usual, weather.claimed});
  }
  return series;
}

void scale_from(std::vector<NightlyValue>& series, std::size_t first, double factor) {
  for (NightlyValue& night : std::span(series).subspan(first)) night.value *= factor;
}

std::vector<NightlyValue> nights_at(std::initializer_list<double> values) {
  std::vector<NightlyValue> series;
  for (const double value : values) series.push_back({value, 0.02});
  return series;
}

std::vector<std::size_t> confirmed_steps(std::span<const NightlyValue> series,
                                         double threshold = 0.05) {
  const auto [levels, steps] = find_steps(series, threshold);
  std::vector<std::size_t> nights;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind != SeriesStep::Kind::kUnconfirmed) nights.push_back(levels[i + 1].first);
  }
  return nights;
}

TEST(Steps, FewYearsOfNoiseHaveAFalseAlarm) {
  for (const Weather& weather :
       {Weather{.noise = 0.01}, Weather{.noise = 0.03}, Weather{.noise = 0.1},
        Weather{.spikes = 0.05}, Weather{.spikes = 0.3, .tallest = 1.31}}) {
    int alarms = 0;
    for (int year = 0; year < kYears; ++year)
      alarms += confirmed_steps(simulate_nights(year, weather)).empty() ? 0 : 1;
    EXPECT_LE(alarms, kYears / 20) << weather.noise << " noise, " << weather.spikes << " spikes";
  }
}

TEST(Steps, OneOrTwoNightsApartAreNoChange) {
  EXPECT_THAT(find_steps(nights_at({1, 1, 1, 50, 1, 1, 1}), 0.05).steps, IsEmpty());
  EXPECT_THAT(find_steps(nights_at({50, 1, 1, 1, 1, 1}), 0.05).steps, IsEmpty());
  EXPECT_THAT(find_steps(nights_at({1, 1, 1, 2, 2, 1, 1, 1}), 0.05).steps, IsEmpty());
  EXPECT_THAT(confirmed_steps(nights_at({1, 1, 1, 2, 2, 2, 1, 1, 1})), ElementsAre(3, 6));
}

TEST(Steps, TheLastNightAloneAwaitsASecond) {
  for (const auto& series : {nights_at({1, 1, 1, 1, 2}), nights_at({1, 1, 2})}) {
    const auto [levels, steps] = find_steps(series, 0.05);
    ASSERT_EQ(steps.size(), 1U);
    EXPECT_EQ(steps[0].kind, SeriesStep::Kind::kUnconfirmed);
    EXPECT_EQ(levels[1].first, series.size() - 1);
  }
  EXPECT_THAT(confirmed_steps(nights_at({1, 1, 1, 1, 2, 2})), ElementsAre(4));
}

TEST(Steps, AStepIsPlacedOnItsNightAndItsIntervalHoldsIt) {
  int exact = 0;
  int plausible = 0;
  int held = 0;
  for (int year = 0; year < kYears; ++year) {
    auto series = simulate_nights(year, {.spikes = 0.03});
    const std::size_t night = 20 + year;
    scale_from(series, night, 1.1);
    const auto [levels, steps] = find_steps(series, 0.05);
    ASSERT_THAT(steps, testing::Not(IsEmpty())) << year;
    exact += levels[1].first == night && steps[0].kind == SeriesStep::Kind::kSudden ? 1 : 0;
    plausible += steps[0].earliest <= night && night <= steps[0].latest ? 1 : 0;
    held += steps[0].estimate.interval->contains(1.1) ? 1 : 0;
  }
  EXPECT_GE(exact, 0.9 * kYears);
  EXPECT_GE(plausible, 0.97 * kYears);
  EXPECT_GE(held, 0.92 * kYears);
}

TEST(Steps, SeveralAreFound) {
  auto series = simulate_nights(1, {});
  scale_from(series, 50, 1.3);
  scale_from(series, 60, 1 / 1.3);
  scale_from(series, 200, 0.5);
  scale_from(series, 362, 1.2);
  EXPECT_THAT(confirmed_steps(series), ElementsAre(50, 60, 200, 362));
}

TEST(Steps, AStepIsFoundAmongManySpikes) {
  auto series = simulate_nights(2, {.spikes = 0.3, .tallest = 1.31});
  scale_from(series, 100, 2);
  EXPECT_THAT(confirmed_steps(series),
              ElementsAre(testing::AllOf(testing::Ge(98), testing::Le(102))));
}

TEST(Steps, ALevelIsFoundThoughItIsFarNoisierThanTheOneBefore) {
  auto series = simulate_nights(6, {.noise = 0.005}, 100);
  for (const double value : {1.5, 2.3, 1.7, 2.1, 1.9}) series.push_back({value, 0.02});
  const auto [levels, steps] = find_steps(series, 0.05);
  ASSERT_EQ(steps.size(), 1U);
  EXPECT_EQ(steps[0].kind, SeriesStep::Kind::kSudden);
  EXPECT_EQ(levels[1].first, 100U);
}

TEST(Steps, OnlyWhatPassesTheThresholdCounts) {
  auto series = simulate_nights(3, {.noise = 0.003});
  scale_from(series, 100, 1.04);
  EXPECT_THAT(confirmed_steps(series), IsEmpty());
  EXPECT_THAT(confirmed_steps(series, 0.02), ElementsAre(100));
}

TEST(Steps, ACreepIsFoundAndCalledGradual) {
  auto series = simulate_nights(4, {.noise = 0.01});
  for (std::size_t night = 0; night < series.size(); ++night) scale_from(series, night, 1.0005);
  const std::vector<SeriesStep> steps = find_steps(series, 0.05).steps;
  ASSERT_THAT(steps, testing::Not(IsEmpty()));
  for (const SeriesStep& step : steps) {
    EXPECT_EQ(step.kind, SeriesStep::Kind::kGradual);
    EXPECT_GT(step.estimate.ratio, 1.05);
  }
}

TEST(Steps, NightsWithWideIntervalsCountForLess) {
  auto series = nights_at({1, 1, 1, 1, 1, 1.2, 1.2, 1.2, 1, 1, 1, 1});
  ASSERT_THAT(confirmed_steps(series), ElementsAre(5, 8));
  for (NightlyValue& night : std::span(series).subspan(5, 3)) night.reach = 0.3;
  EXPECT_THAT(confirmed_steps(series), IsEmpty());
}

TEST(Steps, WideIntervalsDoNotHideAStepInALongSteadySeries) {
  auto series = simulate_nights(5, {.noise = 0.005, .claimed = 0.3});
  scale_from(series, 300, 1.1);
  EXPECT_THAT(confirmed_steps(series), ElementsAre(300));
}

TEST(Rise, IsDatedFromWhenItStaysOverTheThreshold) {
  EXPECT_EQ(find_rise(nights_at({1, 1.06, 1.02, 2, 4}), 0.05), 3U);
  EXPECT_EQ(find_rise(nights_at({1, 1.02, 1.04}), 0.05), std::nullopt);
  EXPECT_EQ(find_rise(std::vector<NightlyValue>{{1, 0.3}, {1.1, 0.3}, {1.2, 0.3}}, 0.05),
            std::nullopt);
}

TEST(Rise, NoiseSeldomPassesForOne) {
  for (const Weather& weather : {Weather{.noise = 0.03}, Weather{.noise = 0.1}}) {
    for (const auto& [nights, most] :
         {std::pair(7U, kYears / 20), std::pair(30U, 0), std::pair(365U, 0)}) {
      int alarms = 0;
      for (int seed = 0; seed < kYears; ++seed)
        alarms += find_rise(simulate_nights(seed, weather, nights), 0.05) ? 1 : 0;
      EXPECT_LE(alarms, most) << weather.noise << " noise, " << nights << " nights";
    }
  }
}

TEST(Steps, TheShortestSeriesHaveOneLevelOrNone) {
  EXPECT_THAT(find_steps({}, 0.05).levels, IsEmpty());
  EXPECT_EQ(find_steps(nights_at({3}), 0).levels.size(), 1U);
}

}  // namespace
}  // namespace nnlap
