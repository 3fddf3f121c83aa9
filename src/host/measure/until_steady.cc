#include "host/measure/until_steady.h"

#include <algorithm>

#include "host/measure/timing.h"

namespace nnlap {
namespace {

// Long enough that the pause between blocks is rare, short enough that Ctrl-C loses little.
constexpr Nanoseconds kBlockTime = 25 * kMillisecond;

constexpr Nanoseconds kMostTime = 10 * kSecond;
constexpr std::int64_t kMostRuns = 1'000'000;
constexpr std::int64_t kMostRunsByTime = 20'000'000;  // Every run's time is kept.
constexpr Nanoseconds kBetweenLooks = 100 * kMillisecond;

}  // namespace

UntilSteady::UntilSteady(TimingRequest request, const Candidate& candidate)
    : request_(std::move(request)),
      input_samples_(candidate.order.samples),
      next_look_(kBetweenLooks) {
  if (candidate.scenario.sustained) request_.time = candidate.scenario.sustained;
}

WarmUp UntilSteady::warm_up(std::size_t /*candidate*/) const {
  return {request_.warmup, request_.warmup_time};
}

std::optional<Turn> UntilSteady::turn(const Samples& samples, std::size_t index,
                                      const Candidate& candidate) const {
  return Turn{
      request_.runs.value_or(kUnlimited) - samples.series[index].runs,
      std::min(turn_time(candidate.scenario, kBlockTime), request_.time.value_or(kUnlimited))};
}

bool UntilSteady::ends_group(const Samples& samples, const Group& group) {
  const Series& series = samples.series.front();
  reason_ = limit_reached(series.runs, group.time);
  if (request_.is_last &&
      std::ranges::any_of(series.blocks.back().times, std::ref(request_.is_last)))
    reason_ = StopReason::kRuns;
  if (is_automatic() && (reason_ || group.time >= next_look_)) {
    if (is_steady(series.blocks, input_samples_)) reason_ = StopReason::kSteady;
    // A look passes over every run so far, so looks grow rarer.
    next_look_ = group.time + std::max(kBetweenLooks, group.time / 10);
  }
  return reason_.has_value();
}

std::optional<StopReason> UntilSteady::ends_sampling(const Samples& /*samples*/) const {
  return reason_;
}

std::optional<StopReason> UntilSteady::limit_reached(std::int64_t runs, Nanoseconds elapsed) const {
  if (request_.runs && runs >= *request_.runs) return StopReason::kRuns;
  if (request_.time && elapsed >= *request_.time) return StopReason::kTime;
  if (is_automatic() && runs >= request_.least_runs && (elapsed >= kMostTime || runs >= kMostRuns))
    return StopReason::kLimit;
  if (!request_.runs && runs >= kMostRunsByTime) return StopReason::kLimit;
  return std::nullopt;
}

double UntilSteady::fraction_done(const Samples& samples) const {
  const Series& series = samples.series.front();
  if (is_automatic()) return share_of(series.timed_time, kMostTime);
  return std::max(share_of(series.runs, request_.runs.value_or(kUnlimited)),
                  share_of(series.timed_time, request_.time.value_or(kUnlimited)));
}

}  // namespace nnlap
