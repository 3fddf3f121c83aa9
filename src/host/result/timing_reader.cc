#include <algorithm>

#include "host/result/reading.h"

namespace nnlap::reading {
namespace {

// There may be millions, so this adds no context to each, as list_of would.
std::vector<Nanoseconds> read_samples(const Json& array) {
  std::vector<Nanoseconds> samples;
  samples.reserve(array.size());
  for (const Json& sample : array)
    samples.push_back(
        whole(sample.is_number_unsigned() ? sample.get<double>() : number_of(sample)));
  return samples;
}

Histogram read_histogram(const Json& json) {
  Histogram histogram{field(json, "range", nanosecond_interval_of)};
  fill(json, "counts", histogram.counts);
  fill(json, "above", histogram.above_range);
  return histogram;
}

void read_latency(const Json& json, Timing& timing) {
  Summary& summary = timing.summary = {.n = static_cast<std::int64_t>(field(json, "n", count_in)),
                                       .median = field(json, "median", nanoseconds_of),
                                       .mean = field(json, "mean", nanoseconds_of),
                                       .min = field(json, "min", nanoseconds_of),
                                       .max = field(json, "max", nanoseconds_of),
                                       .p90 = optional_field(json, "p90", nanoseconds_of),
                                       .p99 = optional_field(json, "p99", nanoseconds_of)};
  if (summary.median == 0) throw usage_error("a run cannot take no time");
  fill_time(json, "geomean", summary.geometric_mean);
  fill_time(json, "stddev", summary.standard_deviation);
  fill(json, "outliers", summary.outliers);
  summary.histogram = detail(json, "histogram", read_histogram).value_or(Histogram{});
  timing.median_interval = optional_field(json, "median_ci95", nanosecond_interval_of);
  timing.within_run_interval = detail(json, "median_ci95_within_run", nanosecond_interval_of);
}

SampleCost read_sample_cost(const Json& json) {
  return {static_cast<std::uint32_t>(field(json, "sample", count_in)),
          static_cast<std::int64_t>(field(json, "n", count_in)),
          field(json, "quick_ms", nanoseconds_of), field(json, "median_ms", nanoseconds_of)};
}

SequenceTimes read_sequence(const Json& json) {
  SequenceTimes sequence{static_cast<std::int64_t>(field(json, "steps", count_in))};
  fill(json, "grows", sequence.grows);
  sequence.step_medians = details(json, "step_median_ms", nanoseconds_of);
  return sequence;
}

Deadlines read_deadlines(const Json& json) {
  Deadlines deadlines;
  fill(json, "missed", deadlines.missed);
  fill_time(json, "service_median_ms", deadlines.service_median);
  fill_time(json, "lateness_median_ms", deadlines.lateness_median);
  fill_time(json, "lateness_max_ms", deadlines.lateness_max);
  return deadlines;
}

Window read_window(const Json& json) {
  Window window{whole(field(json, "end_s", number_of) * kSecond)};
  fill(json, "n", window.runs);
  fill_time(json, "median_ms", window.median);
  fill(json, "inferences_per_second", window.per_second);
  fill(json, "cpu_mhz", window.megahertz);
  fill(json, "celsius", window.celsius);
  return window;
}

std::pair<std::int64_t, std::int64_t> read_stretch(const Json& ends) {
  const auto [first, last] = interval_of(ends);
  return {whole(first), whole(last)};
}

void read_set_aside(const Json& json, Timing& timing) {
  timing.set_aside = detail(json, "samples_ns", read_samples).value_or(std::vector<Nanoseconds>());
  fill_time(json, "median_ms", timing.set_aside_median);
  if (const auto median = detail(json, "median_of_all_ms", nanoseconds_of)) {
    timing.median_of_all = *median;
  } else if (!timing.set_aside.empty()) {
    std::vector<double> all(timing.samples.begin(), timing.samples.end());
    all.insert(all.end(), timing.set_aside.begin(), timing.set_aside.end());
    timing.median_of_all = quantile(all, 0.5);
  }
}

}  // namespace

std::optional<Timing> read_timing(const Json& json, const Scenario& scenario) {
  const Json& latency = member(json, "latency_ms");
  if (latency.empty()) return std::nullopt;

  Timing timing{read_samples(member(json, "samples_ns"))};
  in_context("'latency_ms'", [&] { read_latency(latency, timing); });
  timing.median_of_all = timing.summary.median;
  read_set_aside(member(json, "set_aside"), timing);
  timing.by_sample =
      optional_field(json, "by_sample", list_of(read_sample_cost)).value_or(SampleCosts());
  std::ranges::sort(timing.by_sample, {}, &SampleCost::sample);
  timing.cpu_time = optional_field(json, "cpu_ms", nanoseconds_of).value_or(0);
  if (const auto rate = optional_field(json, "inferences_per_second", number_of);
      rate > 0 && scenario.streams)
    timing.throughput = {*rate, optional_field(json, "inferences_per_second_ci95", interval_of)};
  fill(json, "input_samples_shuffled", timing.shuffled);
  fill(json, "warmup_runs", timing.warmup_runs);
  fill_name(json, "stopped_by", timing.stop_reason, StopReason::kDropped);
  timing.sequence = detail(json, "sequence", read_sequence);
  timing.deadlines = detail(json, "deadlines", read_deadlines);
  timing.windows = details(json, "windows", read_window);
  timing.throttled = details(json, "throttled_samples", read_stretch);
  return timing;
}

}  // namespace nnlap::reading
