#include "host/generator/scores.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "device/executor/greedy.h"

namespace nnlap {
namespace {

constexpr float kEndless = std::numeric_limits<float>::infinity();

TEST(Greedy, TakesTheFirstHighestWhereverItLies) {
  for (const std::size_t size : {1, 15, 16, 17, 512, 513, 1100}) {
    for (std::size_t place = 0; place < size; ++place) {
      std::vector<float> logits(size, -5);
      logits.front() = -kEndless;
      logits[place] = logits.back() = -1;
      ASSERT_EQ(choose_greedily(logits), place) << size;
    }
  }
}

TEST(Greedy, AgreesWithAPredictionOnWhatIsNoScore) {
  for (const float bad : {std::nanf(""), kEndless}) {
    for (std::size_t place = 0; place < 530; ++place) {
      std::vector<float> logits(530, 1);
      logits[place] = bad;
      ASSERT_EQ(choose_greedily(logits), std::nullopt) << place;
      ASSERT_FALSE(Prediction::from(logits)) << place;
    }
  }
  const std::vector<float> none(40, -kEndless);
  EXPECT_EQ(choose_greedily(none), std::nullopt);
  EXPECT_FALSE(Prediction::from(none));
}

TEST(Prediction, DivergesFinitelyFromOneThatRulesATokenOut) {
  const Prediction even = *Prediction::from(std::vector<float>{7, 7});
  const Prediction sure = *Prediction::from(std::vector<float>{0, -kEndless});
  EXPECT_NEAR(sure.divergence_of(even), std::log(2), 1e-12);
  EXPECT_TRUE(std::isfinite(even.divergence_of(sure)));
  EXPECT_GT(even.divergence_of(sure), 10);
}

TEST(Signal, IsWhatThePredictionsTellOfTheirPlace) {
  Signal same;
  Signal telling;
  for (std::size_t token = 0; token < 4; ++token) {
    std::vector<float> logits(4, -kEndless);
    logits[token] = 0;
    telling.add(*Prediction::from(logits));
    same.add(*Prediction::from(std::vector<float>{1, 2, 3, 4}));
  }
  EXPECT_NEAR(telling.nats(), std::log(4), 1e-12);
  EXPECT_NEAR(same.nats(), 0, 1e-12);
}

TEST(MeanInStretches, CoversTheTruthThoughNeighboursAreAlike) {
  constexpr int kTexts = 400;
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same texts every time.
  std::normal_distribution<double> normal;
  int covered = 0;
  for (int text = 0; text < kTexts; ++text) {
    std::vector<double> values(254);
    double last = 0;
    std::ranges::generate(values, [&] { return last = (0.5 * last) + normal(random); });
    covered += mean_in_stretches(values).interval->contains(0) ? 1 : 0;
  }
  EXPECT_GT(covered, 0.9 * kTexts);
  EXPECT_LT(covered, 0.99 * kTexts);
}

}  // namespace
}  // namespace nnlap
