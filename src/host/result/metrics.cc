#include "host/result/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace nnlap {
namespace {

// The allocator and the kernel's counters move a peak by up to this much between reruns.
constexpr double kMemoryNoiseKb = 1024;

template <auto kFigure>
std::optional<double> of_summary(const Result& result) {
  if (!result.timing) return std::nullopt;
  return result.timing->summary.*kFigure;
}

std::optional<Interval> interval_of_median(const Result& result) {
  return result.timing ? result.timing->median_interval : std::nullopt;
}

std::optional<double> rate_of_streams(const Result& result) {
  if (!result.timing || !result.timing->throughput) return std::nullopt;
  return result.timing->throughput->per_second;
}

std::optional<double> peak_rss_of(const Result& result) {
  const auto memory = result.final_memory();
  if (!memory) return std::nullopt;
  return memory->peak_rss_kb;
}

std::optional<double> gpu_memory_of(const Result& result) { return result.gpu_memory_kb; }

std::optional<double> accuracy_of(const Result& result) {
  return result.accuracy ? std::optional(result.accuracy->estimate.value) : std::nullopt;
}

std::optional<Interval> interval_of_accuracy(const Result& result) {
  return result.accuracy ? result.accuracy->estimate.interval : std::nullopt;
}

std::string_view measure_of_accuracy(const Result& result) {
  return result.accuracy ? name_of(result.accuracy->metric) : "";
}

template <auto kShare>
std::optional<double> of_accuracy(const Result& result) {
  if (!result.accuracy || !(*result.accuracy.*kShare)) return std::nullopt;
  return (*result.accuracy.*kShare)->value;
}

std::optional<Interval> interval_of_drop(const Result& result) {
  return result.accuracy && result.accuracy->drop ? result.accuracy->drop->interval : std::nullopt;
}

template <auto kCount>
std::optional<double> of_setting(const Result& result) {
  if (!result.generation) return std::nullopt;
  return result.generation->setting.*kCount;
}

// kGroup is a generation's times or its quality.
template <auto kGroup, auto kFigure>
std::optional<Figure> figure_in(const Result& result) {
  if (!result.generation || !(*result.generation.*kGroup)) return std::nullopt;
  const std::optional<Figure> figure = *(*result.generation.*kGroup).*kFigure;
  return figure && std::isfinite(figure->value) ? figure : std::nullopt;
}

// Completes the row of a generation's figure.
template <auto kGroup, auto kFigure>
constexpr Metric of_generation(Metric metric) {
  metric.value = [](const Result& result) {
    const auto figure = figure_in<kGroup, kFigure>(result);
    return figure ? std::optional(figure->value) : std::nullopt;
  };
  metric.interval = [](const Result& result) {
    return figure_in<kGroup, kFigure>(result).value_or(Figure{}).interval;
  };
  metric.in_diff = true;
  return metric;
}

constexpr auto kMetrics = std::to_array<Metric>({
    {.name = "runs", .better = Better::kHigher, .value = of_summary<&Summary::n>},
    {.name = "median",
     .unit = Unit::kNanoseconds,
     .value = of_summary<&Summary::median>,
     .interval = interval_of_median,
     .words = "Median",
     .in_table = true,
     .suits_generations = false,
     .in_diff = true},
    {.name = "mean",
     .unit = Unit::kNanoseconds,
     .value = of_summary<&Summary::mean>,
     .in_diff = true},
    {.name = "min", .unit = Unit::kNanoseconds, .value = of_summary<&Summary::min>},
    {.name = "max", .unit = Unit::kNanoseconds, .value = of_summary<&Summary::max>},
    {.name = "p90",
     .unit = Unit::kNanoseconds,
     .value = of_summary<&Summary::p90>,
     .words = "p90",
     .in_table = true,
     .suits_generations = false},
    {.name = "p99", .unit = Unit::kNanoseconds, .value = of_summary<&Summary::p99>},
    {.name = "streams",
     .unit = Unit::kPerSecond,
     .better = Better::kHigher,
     .value = rate_of_streams},
    {.name = "depth", .value = of_setting<&GenerationSetting::depth>},
    {.name = "prompt_tokens", .value = of_setting<&GenerationSetting::prompt_tokens>},
    {.name = "new_tokens", .value = of_setting<&GenerationSetting::new_tokens>},
    of_generation<&Generation::times, &GenerationTimes::first_token>(
        {.name = "ttft",
         .unit = Unit::kNanoseconds,
         .words = "TTFT",
         .in_table = true,
         .interval_shown = IntervalShown::kAsPlusMinus}),
    of_generation<&Generation::times, &GenerationTimes::prefill_rate>(
        {.name = "prefill_tokens",
         .unit = Unit::kPerSecond,
         .better = Better::kHigher,
         .words = "Prefill",
         .in_table = true,
         .interval_shown = IntervalShown::kAsPlusMinus}),
    of_generation<&Generation::times, &GenerationTimes::decode_rate>(
        {.name = "decode_tokens",
         .unit = Unit::kPerSecond,
         .better = Better::kHigher,
         .words = "Decode",
         .in_table = true,
         .interval_shown = IntervalShown::kAsPlusMinus}),
    {.name = "peak_rss",
     .unit = Unit::kKilobytes,
     .value = peak_rss_of,
     .words = "Peak memory",
     .in_table = true,
     .in_diff = true,
     .regression = "memory",
     .noise = kMemoryNoiseKb,
     .grows_with_tools = true},
    {.name = "gpu",
     .unit = Unit::kKilobytes,
     .value = gpu_memory_of,
     .words = "GPU memory",
     .regression = "memory",
     .noise = kMemoryNoiseKb},
    {.name = "accuracy",
     .unit = Unit::kShare,
     .better = Better::kHigher,
     .value = accuracy_of,
     .interval = interval_of_accuracy,
     .measure = measure_of_accuracy,
     .words = "Accuracy",
     .in_table = true,
     .in_diff = true},
    {.name = "top5",
     .unit = Unit::kShare,
     .better = Better::kHigher,
     .value = of_accuracy<&Accuracy::top5>},
    {.name = "drop",
     .unit = Unit::kShare,
     .value = of_accuracy<&Accuracy::drop>,
     .interval = interval_of_drop,
     .words = "Drop",
     .in_table = true},
    of_generation<&Generation::quality, &Quality::perplexity>(
        {.name = "perplexity",
         .unit = Unit::kScore,
         .words = "Perplexity",
         .in_table = true,
         .interval_shown = IntervalShown::kNot}),
    of_generation<&Generation::quality, &Quality::kl_divergence>(
        {.name = "kl_divergence",
         .unit = Unit::kScore,
         .words = "KL",
         .in_table = true,
         .interval_shown = IntervalShown::kNot}),
    of_generation<&Generation::quality, &Quality::top_token_agreement>(
        {.name = "top_token_agreement", .unit = Unit::kShare, .better = Better::kHigher}),
});

std::string_view suffix_of(Unit unit) {
  switch (unit) {
    case Unit::kCount:
    case Unit::kShare:
    case Unit::kScore:
      return "";
    case Unit::kNanoseconds:
      return "_ms";
    case Unit::kPerSecond:
      return "_per_second";
    case Unit::kKilobytes:
      return "_kb";
  }
  return "";
}

}  // namespace

std::string Metric::key(std::string_view part) const {
  return std::string(name).append(part).append(suffix_of(unit));
}

double Metric::for_files(double figure) const {
  return unit == Unit::kNanoseconds ? to_milliseconds(figure) : figure;
}

bool Metric::has_regressed(double before, double after, double threshold) const {
  const double loss = better == Better::kLower ? after - before : before - after;
  return !regression.empty() && loss > std::max(before * threshold, noise);
}

std::span<const Metric> all_metrics() { return kMetrics; }

const Metric& metric_named(std::string_view name) {
  const auto* const found = std::ranges::find(kMetrics, name, &Metric::name);
  if (found == kMetrics.end()) throw std::logic_error("no metric is named " + std::string(name));
  return *found;
}

}  // namespace nnlap
