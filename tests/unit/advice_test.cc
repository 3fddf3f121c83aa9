#include "host/attribution/advice.h"

#include <gmock/gmock.h>

namespace nnlap {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Messages = std::vector<std::string>;

OperatorTime timed_row(std::size_t index, std::string type, double microseconds,
                       Mapping mapping = Mapping::kExact) {
  OperatorTime row{
      .type = std::move(type), .mapping = mapping, .time = 1000 * microseconds, .calls = 1};
  if (mapping <= Mapping::kGuess) row.place = {.index = index};
  return row;
}

Result profiled(std::string label, std::vector<OperatorTime> rows) {
  Result result{.label = std::move(label), .profile = Profile{std::move(rows)}};
  result.check.status = Agreement::kPass;
  for (const OperatorTime& row : result.profile->operators) result.profile->run_time += row.time;
  return result;
}

// For the first result, each after the microseconds at stake.
Messages advice_for(std::vector<Result> results) {
  Findings findings{std::move(results)};
  std::vector<QuietTimes> quiet_times;
  for (const Result& result : findings.results) {
    QuietTimes& times = quiet_times.emplace_back();
    for (const OperatorTime& row : result.profile->operators) times.push_back(row.time);
  }
  add_advice(findings, quiet_times);
  Messages messages;
  for (const Advice& advice : findings.results.front().profile->advice)
    messages.push_back(fmt::format("{:.0f} {}", advice.time / 1000, advice.message));
  return messages;
}

TEST(QuietTimes, AreEachRowsOwnThoughEveryRunWasHeldUp) {
  KernelProfile kernels{.runs = {6, {0, 5100, {{0, 0, 5030}, {1, 5030, 70}}}}};
  kernels.runs.resize(12, {0, 5100, {{0, 0, 30}, {1, 30, 5070}}});
  const Attribution attribution{{{{.time = 2530}, {.time = 2570}}}, {0, 1}};
  EXPECT_THAT(find_quiet_times(kernels, attribution), ElementsAre(30, 70));
}

TEST(Advice, IsRankedAndGivesOnlyTheDelegatesOwnReasons) {
  Result result =
      profiled("a", {timed_row(0, "Conv", 700), timed_row(0, "Reorder", 200, Mapping::kInserted),
                     timed_row(1, "PAD", 60), timed_row(2, "SIGN", 40)});
  result.profile->operators[2].fallback = result.profile->operators[3].fallback = true;
  result.backend.settings.emplace().delegation = {.causes = {"PAD (5 dimensions)", "SIGN"}};
  EXPECT_THAT(
      advice_for({result}),
      ElementsAre(testing::StartsWith("200 The engine inserted 1 change of layout or type "
                                      "(Reorder) after Conv #0 and before PAD #1:"),
                  testing::StartsWith("100 PAD #1 and SIGN #2 fell back to the engine's CPU "
                                      "kernels, since the delegate refused PAD (5 dimensions):")));
}

TEST(Advice, LeavesOutTriflesAndTheProfilersOwnTime) {
  const auto with_reorder = [](double conv, double reorder) {
    return profiled(
        "a", {timed_row(0, "Conv", conv), timed_row(0, "Reorder", reorder, Mapping::kInserted)});
  };
  EXPECT_THAT(advice_for({with_reorder(10'000, 400)}), IsEmpty());
  EXPECT_THAT(advice_for({with_reorder(20, 20)}), IsEmpty());
  Result burdened = with_reorder(150, 50);
  EXPECT_THAT(advice_for({burdened}), testing::SizeIs(1));
  burdened.profile->overhead = {.ratio = 2, .interval = Interval{1.9, 2.1}};
  EXPECT_THAT(advice_for({burdened}), IsEmpty());
}

TEST(Advice, NamesOnlyARivalThatPassedOnTheSameModel) {
  const Result slow = profiled("a", {timed_row(0, "Conv", 900), timed_row(1, "Conv", 100)});
  Result rival = profiled("b", {timed_row(0, "Conv", 300), timed_row(1, "Conv", 2000)});
  EXPECT_THAT(advice_for({slow, rival}),
              ElementsAre("600 b is 3.0 times as fast at Conv #0: try a split with `nnlap plan`."));
  Result other_model = rival;
  other_model.model.hash = "other";
  Result unchecked = rival;
  unchecked.check = {};
  rival.check.status = Agreement::kDiffers;
  EXPECT_THAT(advice_for({slow, other_model, unchecked, rival}), IsEmpty());
}

TEST(Advice, DoesNotBlameAnOperatorForTimeThatOtherWorkTook) {
  Result own = profiled("a", {timed_row(0, "Conv", 3000), timed_row(1, "Conv", 200)});
  own.profile->roofline = {100, 10};
  for (OperatorTime& row : own.profile->operators) {
    row.multiply_accumulates = 5e6;
    row.bytes = 1000;
  }
  const Result rival = profiled("b", {timed_row(0, "Conv", 200), timed_row(1, "Conv", 200)});
  own.timing.emplace();
  own.timing->summary.min = own.timing->summary.median = 3'200'000;
  EXPECT_THAT(advice_for({own}),
              ElementsAre(testing::StartsWith("2900 Conv #0 reaches only 3% of the f32 roofline")));
  EXPECT_THAT(advice_for({own, rival}),
              ElementsAre(testing::StartsWith("2800 b is 15 times as fast at Conv #0")));
  own.timing->cpu_time = 400'000;
  EXPECT_THAT(advice_for({own, rival}), IsEmpty());
}

TEST(Advice, IsNotMisledByWhereARivalPutsItsTime) {
  const Result own = profiled(
      "a", {timed_row(0, "Conv", 400), timed_row(1, "Erf", 500), timed_row(2, "Conv", 100)});
  const OperatorTime last = timed_row(2, "Conv", 100);
  const Result fusing = profiled("fusing", {timed_row(0, "Conv", 800), last});
  const Result reordering =
      profiled("reordering", {timed_row(0, "Reorder", 600, Mapping::kInserted),
                              timed_row(0, "Conv", 100), timed_row(1, "Erf", 100), last});
  const Result renaming = profiled(
      "renaming", {timed_row(0, "Conv", 300), timed_row(0, "Gelu", 500, Mapping::kUnmapped), last});
  const Result swapping = profiled("swapping", {timed_row(2, "Conv", 900, Mapping::kGuess),
                                                timed_row(0, "Conv", 100, Mapping::kGuess)});
  for (const Result& rival : {fusing, reordering, renaming, swapping})
    EXPECT_THAT(advice_for({own, rival}), IsEmpty()) << rival.label;
}

}  // namespace
}  // namespace nnlap
