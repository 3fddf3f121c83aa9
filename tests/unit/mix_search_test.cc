#include "host/tuner/mix_search.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "host/tuner/pareto.h"

namespace nnlap {
namespace {

constexpr std::size_t kOperators = 50;

std::vector<MixSearch::Step> falling_noise() {
  std::vector<MixSearch::Step> steps;
  for (std::size_t i = 0; i < kOperators; ++i)
    steps.push_back({std::pow(0.8, static_cast<double>(i)), 1.5 / kOperators});
  return steps;
}

struct MixOutcome {
  std::size_t fewest = kOperators;
  int tries = 0;
};

MixOutcome search_for(const std::function<double(double)>& loss_at) {
  MixSearch search(falling_noise(), loss_at(0));
  MixOutcome outcome;
  while (const auto count = search.next()) {
    const double loss = loss_at(static_cast<double>(*count));
    if (loss <= 1) outcome.fewest = std::min(outcome.fewest, *count);
    search.report(*count, loss, loss <= 1);
    ++outcome.tries;
  }
  return outcome;
}

TEST(MixSearch, TakesFewTriesWhereErrorsAddUp) {
  const MixOutcome outcome = search_for([](double count) { return 8 * std::pow(0.8, count); });
  EXPECT_EQ(outcome.fewest, 10);
  EXPECT_LE(outcome.tries, 2);
}

TEST(MixSearch, FindsTheFewestWhereErrorsMislead) {
  for (std::size_t needed = 1; needed < kOperators; ++needed) {
    const MixOutcome outcome =
        search_for([&](double count) { return count < static_cast<double>(needed) ? 3 : 0.2; });
    EXPECT_EQ(outcome.fewest, needed);
    EXPECT_LE(outcome.tries, 13);
  }
}

TEST(MixSearch, StopsWhenNoCountIsNoticeablyFaster) {
  MixSearch search({{1, 0.001}, {1, 0.001}, {1, 0.001}, {1, 0.001}, {1, 0.9}}, 2);
  ASSERT_TRUE(search.next());
  search.report(4, 0.4, true);
  EXPECT_FALSE(search.next());
}

TEST(ParetoFront, KeepsWhatIsBestInAnyOneWay) {
  const std::vector<Tradeoff> points{{1, 0, 4}, {0.3, 0.01, 1}, {0.5, 0.02, 1}, {2, 0.05, 0.5}};
  std::vector<bool> on_front;
  for (const Tradeoff& point : points) on_front.push_back(is_on_pareto_front(point, points));
  EXPECT_EQ(on_front, (std::vector{true, true, false, true}));
}

}  // namespace
}  // namespace nnlap
