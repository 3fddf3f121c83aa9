#include "host/report/terminal/generation_report.h"

#include <algorithm>

#include "core/base/text.h"
#include "host/report/terminal/accelerator_report.h"
#include "host/report/terminal/generation_phrases.h"
#include "host/report/terminal/generation_tables.h"
#include "host/report/terminal/headline.h"
#include "host/report/terminal/scenario_report.h"
#include "host/report/text/assumptions.h"
#include "host/report/text/phrases.h"
#include "host/report/text/standing.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostTextLines = 8;

bool was_timed(const Result& result) { return result.timing.has_value(); }

std::string time_with_bounds(const Figure& figure) {
  const TimeUnit unit(figure.value);
  return unit.with_unit(figure.value) +
         bounds_of(figure, [&](double time) { return unit.number(time); });
}

void write_new_text(Page& page, std::string_view label, const std::string& text) {
  const auto lines = tokens(text, "\n");
  page.fields(label, {lines.begin(), lines.end()}, kMostTextLines);
}

void write_rates(Page& page, const GenerationTimes& times) {
  const auto write_rate = [&](std::string_view name, const Figure& rate) {
    page.add("  ").add(format_number(rate.value) + " tokens a second", Tone::kStrong);
    page.line(fmt::format("{} {}", bounds_of(rate, format_number), name));
  };
  const TimeUnit unit(times.first_token.value);
  page.add("  ").add(unit.with_unit(times.first_token.value) + " to the first token",
                     Tone::kStrong);
  const auto& interval = times.first_token.interval;
  page.line(interval ? fmt::format(" (95% interval {} to {})", unit.number(interval->low),
                                   unit.number(interval->high))
                     : "");
  write_rate("in the prefill", times.prefill_rate);
  if (times.decode_rate) write_rate("in decoding", *times.decode_rate);
  page.line();
}

void write_steps(Page& page, const Generation& generation) {
  const GenerationTimes& times = *generation.times;
  if (const auto& gaps = times.between_tokens) {
    std::string text = time_with_bounds(gaps->median) + " between tokens";
    if (gaps->p90) text += ", p90 " + format_time(gaps->p90->value) + reach_of(*gaps->p90);
    if (gaps->p99) text += ", p99 " + format_time(gaps->p99->value) + reach_of(*gaps->p99);
    page.field("Pace", text + ", max " + format_time(gaps->max));
  }
  std::string apart = fmt::format("sampling {} a token", format_time(times.sampling));
  if (generation.tokenizing) apart += ", tokenising " + format_time(*generation.tokenizing);
  page.field("Apart", apart);
}

void write_footprint(Page& page, const Result& result) {
  const Generation& generation = *result.generation;
  std::string weights = weight_size(generation);
  if (const auto& rate = generation.times->weight_read_rate) {
    weights += fmt::format(", read at {} GB a second", in_gigabytes(rate->value));
    if (const auto bandwidth = generation.memory_bandwidth)
      weights += fmt::format("; main memory gives {}", in_gigabytes(*bandwidth));
  }
  page.field("Weights", weights);
  std::string memory = "peak " + peak_of(result);
  if (const auto cache = generation.decoder->cache_bytes) {
    const double share = static_cast<double>(*cache) / 1024 /
                         static_cast<double>(result.final_memory()->peak_rss_kb);
    // What is set aside and never touched, or is on an accelerator, is not in the peak.
    memory += share < 1 ? fmt::format(", of which the cache up to {} ({:.1f}%)",
                                      format_bytes(*cache), 100 * share)
                        : fmt::format("; the cache has set aside {}", format_bytes(*cache));
  }
  page.field("Memory", memory);
  page.field("Context", fmt::format("{}; {}", count_of(generation.decoder->context, "token"),
                                    describe_limit(generation)));
  page.field("Start-up",
             fmt::format("load {}, first generation {}", time_with_bounds(*generation.load),
                         format_time(result.find(Phase::kFirstRun)->time)));
}

}  // namespace

void write_one_generation(Page& page, const Result& result) {
  const Generation& generation = *result.generation;
  flag_wrong_outputs(page, {&result, 1}).add(result.model.path, Tone::kStrong);
  page.add(" on ").add(describe(result.backend), Tone::kStrong);
  page.add(", " + describe(generation.setting));
  page.line(describe_assumptions(result), Tone::kCaution);
  page.line();
  write_rates(page, *generation.times);
  write_steps(page, generation);
  page.field("Runs", fmt::format("{}, of {} each", count_of(result.timing->summary.n, "generation"),
                                 format_time(result.timing->summary.median)));
  write_scenario_figures(page, result.scenario, *result.timing);
  write_footprint(page, result);
  if (const auto& quality = generation.quality; quality && quality->perplexity) {
    page.field("Perplexity", fmt::format("{}{} on {}", format_number(quality->perplexity->value),
                                         bounds_of(*quality->perplexity, format_number),
                                         describe_text(*quality)));
  }
  const Check& check = result.check;
  page.field("Check",
             check.reason.empty() ? describe_check(result)
                                  : fmt::format("{}: {}", name_of(check.status), check.reason),
             tone_of(result));
  if (generation.text) write_new_text(page, "Text", *generation.text);
  write_hardware(page, {&result, 1});
}

void write_generations(Page& page, const Findings& findings) {
  const auto timed = std::ranges::find_if(findings.results, was_timed);
  if (timed == findings.results.end()) return;
  if (findings.results.size() == 1) {
    write_one_generation(page, *timed);
  } else {
    write_generation_tables(page, findings, *timed);
  }
}

}  // namespace nnlap
