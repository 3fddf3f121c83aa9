#include "host/report/terminal/run_report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "host/report/terminal/accelerator_report.h"
#include "host/report/terminal/accuracy_report.h"
#include "host/report/terminal/headline.h"
#include "host/report/terminal/plan_report.h"
#include "host/report/terminal/scenario_report.h"
#include "host/report/text/assumptions.h"
#include "host/report/text/phrases.h"
#include "host/report/text/standing.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostTensorLines = 4;

std::string megabytes(std::int64_t kilobytes) {
  return format_kilobytes(static_cast<double>(kilobytes));
}

std::string interval_text(const Timing& timing, const TimeUnit& unit) {
  if (!timing.median_interval) return "";
  return fmt::format("{} to {}", unit.number(timing.median_interval->low),
                     unit.number(timing.median_interval->high));
}

std::string histogram_text(const Histogram& histogram, const TimeUnit& unit) {
  constexpr std::array kBars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::int64_t tallest = 1;
  for (const std::int64_t count : histogram.counts) tallest = std::max(tallest, count);
  std::string bars;
  // Rounded up, so that no run is invisible.
  for (const std::int64_t count : histogram.counts) {
    const double height =
        static_cast<double>(std::max<std::int64_t>(count, 0)) / static_cast<double>(tallest);
    bars += kBars.at(static_cast<std::size_t>(std::ceil(8 * height)));
  }
  return fmt::format(
      "{} {} {}{}", unit.number(histogram.range.low), bars, unit.with_unit(histogram.range.high),
      histogram.above_range == 0 ? "" : fmt::format(", and {} above", histogram.above_range));
}

void write_headline(Page& page, const Result& result, const Timing& timing) {
  const TimeUnit unit(timing.summary.median);
  const std::string median = unit.with_unit(timing.summary.median) + " median";
  const auto per_second = result.inferences_per_second();
  const std::string rate = per_second ? format_number(*per_second) + " inferences a second" : "";
  const std::string of_all =
      timing.set_aside.empty()
          ? ""
          : fmt::format(", {} over all runs", unit.with_unit(timing.median_of_all));
  page.add("  ").add(timing.throughput ? rate : median, Tone::kStrong);
  if (!timing.throughput) {
    if (timing.median_interval)
      page.add(fmt::format(" (95% interval {})", interval_text(timing, unit)));
    page.line(of_all + (per_second ? ", " + rate : ""));
  } else {
    if (const auto& interval = timing.throughput->interval) {
      page.add(fmt::format(" (95% interval {} to {})", format_number(interval->low),
                           format_number(interval->high)));
    }
    page.line(", " + median + " on each stream" + of_all);
  }
  page.line();
}

void write_latency(Page& page, const Scenario& scenario, const Timing& timing) {
  const Summary& summary = timing.summary;
  const TimeUnit unit(summary.median);
  const std::array<std::pair<const char*, std::optional<double>>, 7> figures{
      {{"mean", summary.mean},
       {"geomean", summary.geometric_mean},
       {"sd", summary.standard_deviation},
       {"min", summary.min},
       {"p90", summary.p90},
       {"p99", summary.p99},
       {"max", summary.max}}};
  std::vector<std::string> pieces;
  for (const auto& [name, value] : figures) {
    if (value)
      pieces.push_back(fmt::format(
          "{} {}", name,
          &value == &figures.back().second ? unit.with_unit(*value) : unit.number(*value)));
  }
  page.field("Latency", join(pieces));
  if (timing.median_interval) page.terminal_field("", histogram_text(summary.histogram, unit));
  page.field("CPU time",
             fmt::format("{} an inference{}", format_time(timing.cpu_time),
                         scenario.is_paced() ? ""
                                             : fmt::format(", or {:.1f} cores",
                                                           scenario.streams.value_or(1) *
                                                               timing.cpu_time / summary.mean)));
}

void write_runs(Page& page, const Timing& timing) {
  constexpr std::array kStops{" until steady",      " up to the limit", "", "",
                              " until interrupted", " until dropped"};
  const std::int64_t outliers = timing.summary.outliers;
  page.field(
      "Runs",
      fmt::format(
          "{}{}{}{}", timing.summary.n, kStops.at(static_cast<std::size_t>(timing.stop_reason)),
          timing.warmup_runs == 0 ? "" : fmt::format(", after {} to warm up", timing.warmup_runs),
          outliers == 0 ? "" : fmt::format("; {} kept", count_of(outliers, "outlier"))));
  if (!timing.set_aside.empty()) {
    page.field("", fmt::format("{} more (median {}) left out of the median only: another hardware "
                               "thread was using the core",
                               timing.set_aside.size(), format_time(timing.set_aside_median)));
  }
  if (const auto& sequence = timing.sequence; sequence && !sequence->step_medians.empty()) {
    page.field("Sequence", fmt::format("{}{}; step 1 takes {}, step {} takes {}",
                                       count_of(sequence->steps, "fed step"),
                                       sequence->grows ? " of growing size" : "",
                                       format_time(sequence->step_medians.front()),
                                       sequence->step_medians.size(),
                                       format_time(sequence->step_medians.back())));
  }
}

void write_start_up(Page& page, const Result& result) {
  const bool one_step = result.backend.settings && result.backend.settings->loads_in_prepare;
  std::vector<std::string> pieces;
  Nanoseconds carried = 0;
  for (const auto& [phase, time, memory] : result.phases) {
    const auto add = [&](std::string_view name) {
      pieces.push_back(fmt::format("{} {}", name, format_time(time + std::exchange(carried, 0))));
    };
    if (phase == Phase::kCompile)
      add(result.backend.compiler && result.backend.compiler->cached ? "compile (cached)"
                                                                     : "compile");
    if (phase == Phase::kEngineLoad) add("engine");
    if (phase == Phase::kLoad && one_step) carried = time;
    if (phase == Phase::kLoad && !one_step) add("load");
    if (phase == Phase::kPrepare) add(one_step ? "load and prepare" : "prepare");
    if (phase == Phase::kFirstRun) add("first run");
  }
  page.field("Start-up", join(pieces));
}

void write_memory(Page& page, const Result& result, const MemoryUse& last) {
  const RunnerShare& own = result.runner_share;
  page.field("Memory", fmt::format("peak {}, of which nnlap's runner {} and its inputs up to {}",
                                   megabytes(last.peak_rss_kb), megabytes(own.at_start.rss_kb),
                                   megabytes(own.inputs_kb)));
  constexpr auto kShown = std::to_array<std::pair<Phase, const char*>>(
      {{Phase::kEngineLoad, "engine"}, {Phase::kLoad, "loaded"}, {Phase::kPrepare, "prepared"}});
  std::vector<std::string> pieces;
  for (const auto& [phase, name] : kShown) {
    const PhaseRecord* const record = result.find(phase);
    if (record != nullptr && record->memory)
      pieces.push_back(fmt::format("{} {}", name, megabytes(record->memory->rss_kb)));
  }
  page.field("", fmt::format("RSS: {}, running {}{}", join(pieces), megabytes(last.rss_kb),
                             last.pss_kb ? fmt::format(" (PSS {})", megabytes(*last.pss_kb)) : ""));
  const PhaseRecord* const warm = result.find(Phase::kWarmup);
  const PhaseRecord* const timed = result.find(Phase::kTimed);
  if (warm == nullptr || timed == nullptr || !warm->memory || !timed->memory) return;
  const auto faults = [](const MemoryUse& use) { return use.minor_faults + use.major_faults; };
  page.field("", fmt::format("page faults: {} to start, {} while timed",
                             faults(*warm->memory) - faults(own.at_start),
                             faults(*timed->memory) - faults(*warm->memory)));
}

std::vector<std::string> tensor_lines(std::span<const TensorRecord> tensors) {
  std::vector<std::string> lines;
  for (const TensorRecord& tensor : tensors) {
    std::string& line = lines.emplace_back(
        fmt::format("{}: {} {}", tensor.name, name_of(tensor.type), format_shape(tensor.shape)));
    if (kind_of(tensor.type) == ElementKind::kOpaque) line = tensor.name + ": not a plain tensor";
    if (!tensor.source.empty()) line += ", " + tensor.source;
    if (!tensor.detail.empty()) line += fmt::format(" ({})", tensor.detail);
  }
  return lines;
}

void write_samples_reached(Page& page, const Result& result, const Timing& timing) {
  const std::size_t reached = result.samples_reached();
  const bool all = reached == result.sample_count;
  page.field("",
             fmt::format("{} samples, {}; the timed runs reached {}", result.sample_count,
                         timing.shuffled ? "shuffled" : "taken in turn",
                         all ? "all" : std::to_string(reached)),
             all ? Tone::kPlain : Tone::kCaution);
}

void write_verdicts(Page& page, const Result& result) {
  constexpr std::array kTones{Tone::kGood, Tone::kBad, Tone::kCaution};
  page.field("Check", describe_check(result),
             kTones.at(static_cast<std::size_t>(result.check.status)));
  write_accuracy(page, result);
  if (!result.expectation) return;
  std::string_view label = "Expected";
  for (const OutputExpectation& output : result.expectation->outputs) {
    page.field(std::exchange(label, ""), describe(output, result.expectation->samples),
               output.met() ? Tone::kGood : Tone::kBad);
  }
}

void write_screen(Page& page, const Result& result, const Timing& timing) {
  write_title(flag_wrong_outputs(page, {&result, 1}), result, true);
  page.line();
  write_headline(page, result, timing);
  write_latency(page, result.scenario, timing);
  write_scenario_figures(page, result.scenario, timing);
  write_runs(page, timing);
  write_start_up(page, result);
  if (const auto memory = result.final_memory()) write_memory(page, result, *memory);
  page.fields("Inputs", tensor_lines(result.inputs), kMostTensorLines);
  if (result.sample_count > 1 && !timing.sequence) write_samples_reached(page, result, timing);
  page.fields("Outputs", tensor_lines(result.outputs), kMostTensorLines);
  write_verdicts(page, result);
  write_hardware(page, {&result, 1});
  write_segments(page, result);
}

// The first timed result, with "…" for each setting whose value is not the same in every row.
Result common_to(std::span<const Result> sweep, Result first) {
  for (const Result& row : sweep) {
    for (std::size_t i = 0; i < std::min(row.inputs.size(), first.inputs.size()); ++i) {
      if (row.inputs[i].assumed != first.inputs[i].assumed) first.inputs[i].assumed = "…";
    }
  }
  return first;
}

Page::Row sweep_row(const Result& result, std::span<const Result> sweep, bool settings_differ) {
  if (!result.timing) return {row_label(result, sweep), std::string(name_of(result.status))};
  const Timing& timing = *result.timing;
  const TimeUnit unit(timing.summary.median);
  const PhaseRecord* const first_run = result.find(Phase::kFirstRun);
  std::string verdict(name_of(result.check.status));
  if (result.expectation)
    verdict += result.expectation->met() ? ", as expected" : ", not as expected";
  return {row_label(result, sweep),
          settings_differ ? describe_settings(result) : "",
          describe_outputs(result),
          unit.with_unit(timing.summary.median),
          interval_text(timing, unit),
          timing.summary.p90 ? unit.with_unit(*timing.summary.p90) : "",
          timing.throughput ? format_number(timing.throughput->per_second) : "",
          timing.deadlines ? std::to_string(timing.deadlines->missed) : "",
          std::to_string(timing.summary.n),
          first_run != nullptr ? format_time(first_run->time) : "",
          megabytes(result.final_memory().value_or(MemoryUse{}).peak_rss_kb),
          verdict};
}

}  // namespace

void write_results(Page& page, std::span<const Result> results) {
  const auto timed =
      std::ranges::find_if(results, [](const Result& result) { return result.timing.has_value(); });
  if (timed == results.end()) return;
  if (results.size() == 1 && timed->timing) {
    write_screen(page, *timed, *timed->timing);
    return;
  }
  const Result common = common_to(results, *timed);
  const bool settings_differ = describe_settings(common) != describe_settings(*timed);
  write_title(flag_wrong_outputs(page, results), common, false);
  page.line();
  Table table{{{"Input", "Assuming", "Output", "Median", "95% interval", "p90", "A second",
                "Missed", "Runs", "First run", "Peak", "Check"}},
              "lllrrrrrrrrl"};
  for (std::size_t i = 0; i < results.size(); ++i)
    table.add(sweep_row(results[i], results, settings_differ), tone_of(results[i]), i);
  page.table(std::move(table));
  page.line();
  std::vector<std::size_t> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  write_accuracy_table(page, results, order);
  write_hardware(page, results);
}

void write_samples(Page& page, std::span<const Result> results) {
  for (const Result& result : results) {
    if (!result.timing) continue;
    if (results.size() > 1) page.line(row_label(result, results), Tone::kStrong);
    std::size_t run = 0;
    for (const Nanoseconds time : result.timing->samples) {
      page.line(
          fmt::format("run {}: {:.6f} ms", ++run, to_milliseconds(static_cast<double>(time))));
    }
    page.line();
  }
}

}  // namespace nnlap
