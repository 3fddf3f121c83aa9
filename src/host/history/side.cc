#include "host/history/side.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace nnlap {
namespace {

double capped_mean_of(std::span<double> times) {
  const std::size_t capped =
      std::min(std::max<std::size_t>(2, times.size() / 20), times.size() - 1);
  const auto cap = times.end() - 1 - static_cast<std::ptrdiff_t>(capped);
  std::nth_element(times.begin(), cap, times.end());
  return std::reduce(times.begin(), cap, *cap * static_cast<double>(capped + 1)) /
         static_cast<double>(times.size());
}

// `times` are in the order taken. The runs of a file with no `by_sample` took the samples in turn,
// which tells each run's sample unless runs are missing or come from several sessions.
SampleCosts sample_costs_of(const NamedResult& rerun, std::span<const double> times) {
  const Result& result = *rerun.result;
  const Timing& timing = *result.timing;
  const std::size_t period =
      timing.sequence ? static_cast<std::size_t>(timing.sequence->steps) : result.sample_count;
  if (!timing.by_sample.empty() || period < 2 || !rerun.document->comparisons.empty() ||
      !timing.set_aside.empty() || result.scenario.streams || result.scenario.cold_start)
    return timing.by_sample;
  std::vector<std::uint32_t> samples(times.size());
  for (std::size_t run = 0; run < samples.size(); ++run) samples[run] = run % period;
  return costs_by_sample(times, samples);
}

SideTimes times_of_rerun(const NamedResult& rerun) {
  const Timing& timing = *rerun.result->timing;
  const Summary& summary = timing.summary;
  std::vector<double> samples(timing.samples.begin(), timing.samples.end());
  SideTimes times{.runs = summary.n,
                  .median = summary.median,
                  .interval = timing.median_interval.value_or(
                      Interval{summary.min * (1 - kLeastReach), summary.max * (1 + kLeastReach)}),
                  .min = summary.min,
                  .throughput = timing.throughput,
                  .mean = summary.mean,
                  .by_sample = sample_costs_of(rerun, samples)};
  std::erase_if(times.by_sample,
                [](const SampleCost& cost) { return cost.runs < 1 || cost.quick <= 0; });
  // The quantile and the cap reorder the samples, so they come after the costs.
  times.p10 = samples.empty() ? summary.min : quantile(samples, 0.1);
  times.capped_mean = samples.empty() ? summary.median : capped_mean_of(samples);
  if (timing.cpu_time > 0) times.cpu_time = timing.cpu_time;
  return times;
}

std::optional<SideTimes> times_of_part(const Result& result, TimedPart part) {
  if (!result.generation || !result.generation->times) return std::nullopt;
  const GenerationSetting& setting = result.generation->setting;
  const GenerationTimes& all = *result.generation->times;
  const bool is_prefill = part == TimedPart::kPrefill;
  const std::optional<Figure> rate = is_prefill ? all.prefill_rate : all.decode_rate;
  const std::int64_t tokens = is_prefill ? setting.prompt_tokens : setting.new_tokens - 1;
  if (!rate || tokens < 1) return std::nullopt;

  const auto time_at = [&](double per_second) {
    return static_cast<double>(tokens) * kSecond / per_second;
  };
  const auto& taken = is_prefill ? all.prefill_samples : all.decode_samples;
  std::vector<double> samples(taken.begin(), taken.end());
  std::erase_if(samples, [](double time) { return time <= 0; });
  if (samples.empty()) samples = {time_at(rate->value)};
  const auto [min, max] = std::ranges::minmax(samples);
  const bool has_interval = rate->interval && rate->interval->low > 0;
  return SideTimes{
      .runs = std::ssize(samples),
      .median = time_at(rate->value),
      .interval = has_interval
                      ? Interval{time_at(rate->interval->high), time_at(rate->interval->low)}
                      : Interval{min * (1 - kLeastReach), max * (1 + kLeastReach)},
      .min = min,
      .p10 = quantile(samples, 0.1)};
}

std::optional<SideTimes> times_in(const NamedResult& rerun, TimedPart part) {
  if (!rerun.result->timing) return std::nullopt;
  return part == TimedPart::kWhole ? times_of_rerun(rerun) : times_of_part(*rerun.result, part);
}

// Over the items for which `figure` gives a value.
template <typename Item, typename Figure>
std::optional<double> median_over(const std::vector<Item>& items, const Figure& figure) {
  std::vector<double> values;
  for (const Item& item : items) {
    if (const std::optional<double> value = std::invoke(figure, item)) values.push_back(*value);
  }
  return values.empty() ? std::nullopt : std::optional(median_of(values));
}

std::optional<SideTimes> merge_times(const std::vector<NamedResult>& reruns, const Timing& worst,
                                     TimedPart part) {
  std::vector<SideTimes> timed;
  for (const NamedResult& rerun : reruns) {
    if (auto times = times_in(rerun, part)) timed.push_back(*std::move(times));
  }
  if (timed.empty()) return std::nullopt;
  std::ranges::sort(timed, {}, &SideTimes::capped_mean);
  SideTimes merged = timed[(timed.size() - 1) / 2];
  merged.runs = worst.summary.n;
  merged.median = *median_over(timed, &SideTimes::median);
  merged.interval = {*median_over(timed, [](const SideTimes& each) { return each.interval.low; }),
                     *median_over(timed, [](const SideTimes& each) { return each.interval.high; })};
  merged.min = *median_over(timed, &SideTimes::min);
  merged.p10 = *median_over(timed, &SideTimes::p10);
  merged.throughput = part == TimedPart::kWhole ? worst.throughput : std::nullopt;
  if (merged.throughput) {
    merged.throughput->per_second = *median_over(timed, [](const SideTimes& each) {
      return each.throughput ? std::optional(each.throughput->per_second) : std::nullopt;
    });
  }
  return merged;
}

bool ran_with_tools(const NamedResult& rerun) {
  const Findings& document = *rerun.document;
  const auto asks_for_trace = [](const std::string& word) { return word.starts_with("--trac"); };
  return document.is_a_search() ||
         (document.invocation && std::ranges::any_of(document.invocation->command, asks_for_trace));
}

auto badness_of(const NamedResult& rerun) {
  const Result& result = *rerun.result;
  return std::tuple(result.status == Status::kFailed, result.has_wrong_outputs(),
                    result.timing.has_value());
}

}  // namespace

CellSide::CellSide(std::vector<NamedResult> reruns)
    : reruns_(std::move(reruns)), worst_(*std::ranges::max_element(reruns_, {}, badness_of)) {
  if (!result().timing) return;
  for (std::size_t part = 0; part < times_.size(); ++part)
    times_.at(part) = merge_times(reruns_, *result().timing, static_cast<TimedPart>(part));
}

std::optional<double> CellSide::figure(const Metric& metric) const {
  if (!times()) return metric.value(result());
  // The mean that is shown must be the mean that was judged.
  if (&metric == &metric_named("mean")) return times()->mean;
  const bool skips_inflated = metric.grows_with_tools && !is_inflated(metric);
  return median_over(reruns_, [&](const NamedResult& rerun) {
    const bool counts = rerun.result->timing && !(skips_inflated && ran_with_tools(rerun));
    return counts ? metric.value(*rerun.result) : std::nullopt;
  });
}

std::optional<Interval> CellSide::interval(const Metric& metric) const {
  if (metric.interval == nullptr) return std::nullopt;
  std::vector<Interval> intervals;
  for (const NamedResult& rerun : reruns_) {
    if (const auto each = metric.interval(*rerun.result)) intervals.push_back(*each);
  }
  if (intervals.empty()) return std::nullopt;
  return Interval{*median_over(intervals, &Interval::low),
                  *median_over(intervals, &Interval::high)};
}

bool CellSide::is_inflated(const Metric& metric) const {
  return metric.grows_with_tools && std::ranges::all_of(reruns_, ran_with_tools);
}

std::vector<NamedWarning> CellSide::warnings() const {
  std::vector<NamedWarning> all = result().named_warnings();
  for (const NamedResult& rerun : reruns_) {
    std::vector<NamedWarning> own = rerun.result->named_warnings();
    std::ranges::stable_sort(own, {}, &NamedWarning::code);
    for (NamedWarning& warning : own) {
      if (std::ranges::count(all, warning.code, &NamedWarning::code) == 0)
        all.push_back(std::move(warning));
    }
  }
  return all;
}

bool CellSide::has_warning(WarningCode code) const {
  return std::ranges::any_of(
      reruns_, [&](const NamedResult& rerun) { return rerun.result->notices.has(code); });
}

std::vector<Fingerprint> CellSide::fingerprints() const {
  std::vector<Fingerprint> all;
  for (const NamedResult& rerun : reruns_)
    std::ranges::copy(rerun.result->fingerprints, std::back_inserter(all));
  return all;
}

std::span<const OperatorTime> CellSide::operators() const {
  const auto is_profiled = [](const NamedResult& rerun) {
    return rerun.result->profile && !rerun.result->profile->operators.empty();
  };
  if (is_profiled(worst_)) return result().profile->operators;
  const auto found = std::ranges::find_if(reruns_, is_profiled);
  if (found == reruns_.end()) return {};
  return found->result->profile->operators;
}

std::vector<CellSide> sides_of(std::span<const NamedResult> cells) {
  std::map<CellName, std::vector<NamedResult>> reruns;
  for (const NamedResult& named : cells) reruns[named.cell].push_back(named);
  std::vector<CellSide> sides;
  for (auto& [cell, list] : reruns) sides.emplace_back(std::move(list));
  return sides;
}

}  // namespace nnlap
