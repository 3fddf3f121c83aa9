#include "host/history/time_change.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/clock.h"
#include "host/history/disturbance.h"

namespace nnlap {
namespace {

// Past this, a change counts however wide the intervals are.
constexpr double kBeyondAnyNoise = 2;
// From this many runs, the fastest is likely to have met a quiet moment.
constexpr std::int64_t kRunsForAFloor = 100;
// The two allowances for reruns alone reach further than a race's limit for `same`.
constexpr double kWidestSame = 1.05;

// The time that an inference takes of the device.
std::pair<double, Interval> cost_of(const SideTimes& latency) {
  if (!latency.throughput) return {latency.median, latency.interval};
  const double cost = kSecond / latency.throughput->per_second;
  const auto& [rate, interval] = *latency.throughput;
  const double reach =
      std::max(kLeastReach, interval ? interval->relative_reach(rate)
                                     : latency.interval.relative_reach(latency.median));
  return {cost, {cost / (1 + reach), cost * (1 + reach)}};
}

// Other work only ever adds time, and seldom to every run. A real change moves the quick ones too,
// or, if it spares a few samples, the quick runs of most of the others.
double quick_ratio(const SideTimes& a, const SideTimes& b) {
  if (b.throughput) return cost_of(b).first / cost_of(a).first;
  std::vector<double> ratios;
  for (const auto& [first, second] : like_samples(a.by_sample, b.by_sample))
    ratios.push_back(second.quick / first.quick);
  const double typical = ratios.empty() ? 1 : quantile(ratios, 0.5);
  return std::max(b.p10 / a.p10, typical > kBeyondAnyNoise ? typical : 0);
}

// The least that b's median over a's may be.
double least_ratio(const SideTimes& a, const SideTimes& b, double threshold) {
  const auto [a_cost, a_span] = cost_of(a);
  const auto [b_cost, b_span] = cost_of(b);
  const double ratio = b_cost / a_cost;
  // The least ratio comes from the ends that could bring it about, since intervals are often
  // lopsided.
  const double least =
      ratio / std::exp(std::hypot(std::log(b_cost / b_span.low), std::log(a_span.high / a_cost)));
  const double quick = std::min(ratio, quick_ratio(a, b));
  if (least > 1) return std::min(least, quick);

  // On a shared core the intervals reach down to the fastest runs, and so overlap. Those runs can
  // still be set against each other.
  const bool has_floors = !b.throughput && std::min(a.runs, b.runs) >= kRunsForAFloor;
  if (const double floor = std::min(quick, b.min / a.min); has_floors && floor > 1 + threshold)
    return std::max(least, floor / (1 + kLeastReach));
  return quick > kBeyondAnyNoise ? quick / kBeyondAnyNoise : least;
}

// b's mean over a's, where their runs cannot be matched by sample: only if it more than doubled,
// both without the longest runs and in CPU time.
std::optional<RatioEstimate> gross_mean_ratio(const SideTimes& a, const SideTimes& b) {
  if (!a.cpu_time || !b.cpu_time) return std::nullopt;
  const double ratio = b.mean / a.mean;
  const double least = std::min({ratio, b.capped_mean / a.capped_mean, *b.cpu_time / *a.cpu_time});
  if (least > kBeyondAnyNoise)
    return RatioEstimate{ratio, Interval{least / kBeyondAnyNoise, ratio * kBeyondAnyNoise}};
  return std::nullopt;
}

std::optional<RatioEstimate> mean_ratio(const CellSide& before, const CellSide& after) {
  const SideTimes& a = *before.times();
  const SideTimes& b = *after.times();
  if (std::max(before.result().sample_count, after.result().sample_count) > 1 &&
      (before.result().sample_count != after.result().sample_count || a.by_sample.empty() ||
       b.by_sample.empty())) {
    const auto fall = gross_mean_ratio(b, a);
    return fall ? fall->inverted() : gross_mean_ratio(a, b);
  }
  const auto mean = uneven_mean_ratio(a.by_sample, b.by_sample, kUsualRisk);
  if (!mean || !a.cpu_time || !b.cpu_time) return mean;
  // Samples that ran once may all have been held up on one side, which CPU time would not show.
  const bool repeated = std::ranges::all_of(
      like_samples(a.by_sample, b.by_sample),
      [](const auto& pair) { return pair.first.runs > 1 && pair.second.runs > 1; });
  const double share_in_cpu_time = std::log(*b.cpu_time / *a.cpu_time) / std::log(mean->ratio);
  return repeated || share_in_cpu_time > 0.5 ? mean : std::nullopt;
}

// `quick` is the ratio of the quick runs.
TimeChange conclude(const CellSide& before, const CellSide& after, TimeChange change, double quick,
                    double threshold) {
  const double same_within = std::clamp(1 + threshold, kSameWithin, kWidestSame);
  const double ratio = change.estimate.ratio;
  if (ratio > same_within || ratio < 1 / same_within) {
    change.cause = explain_by_disturbance(before, after, change.part, ratio);
    Interval& interval = *change.estimate.interval;
    if (!change.cause.empty())
      interval = {std::min(interval.low, 1.0), std::max(interval.high, 1.0)};
  }
  change.verdict = change.estimate.verdict(same_within);
  change.regressed = change.verdict == Verdict::kSlower && std::min(ratio, quick) > 1 + threshold;
  return change;
}

TimeChange judge_medians(const CellSide& before, const CellSide& after, TimedPart part,
                         double threshold) {
  const SideTimes& a = *before.times(part);
  const SideTimes& b = *after.times(part);
  const RatioEstimate of_medians{
      cost_of(b).first / cost_of(a).first,
      Interval{least_ratio(a, b, threshold), 1 / least_ratio(b, a, threshold)}};
  return conclude(before, after, {.estimate = of_medians, .part = part}, quick_ratio(a, b),
                  threshold);
}

}  // namespace

TimeChange judge_time(const CellSide& before, const CellSide& after, double threshold) {
  TimeChange median = judge_medians(before, after, TimedPart::kWhole, threshold);
  const auto of_means = mean_ratio(before, after);
  if (!of_means) return median;
  TimeChange mean =
      conclude(before, after, {.estimate = *of_means, .by_mean = true}, of_means->ratio, threshold);
  return median.regressed && !mean.regressed ? median : mean;
}

std::vector<TimeChange> judge_parts(const CellSide& before, const CellSide& after,
                                    double threshold) {
  std::vector<TimeChange> changes;
  for (const TimedPart part : {TimedPart::kPrefill, TimedPart::kDecode}) {
    if (before.times(part) && after.times(part))
      changes.push_back(judge_medians(before, after, part, threshold));
  }
  return changes;
}

std::string_view name_of(TimedPart part) {
  constexpr std::array kNames{"whole", "prefill", "decode"};
  return kNames.at(static_cast<std::size_t>(part));
}

}  // namespace nnlap
