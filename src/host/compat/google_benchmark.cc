#include "host/compat/google_benchmark.h"

#include <fmt/ranges.h>
#include <regex.h>

#include <algorithm>
#include <cmath>

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "host/compat/google_reports.h"
#include "host/report/terminal/console.h"

namespace nnlap::compat {
namespace {

std::string take_choice(Flags& flags, Flags::Names names, Flags::Names choices) {
  std::string choice = flags.take(names).value_or(std::string(*choices.begin()));
  if (std::ranges::count(choices, choice) == 0)
    throw BadFlag(usage_error(
        "--{} must be one of {}, not '{}'", *names.begin(),
        fmt::join(choices.begin() + (choices.begin()->empty() ? 1 : 0), choices.end(), ", "),
        choice));
  return choice;
}

TimingRequest read_min_time(const std::string& text) {
  const std::string_view number = std::string_view(text).substr(
      0, text.size() - (text.ends_with('s') || text.ends_with('x') ? 1 : 0));
  if (text.ends_with('x') && parse_integer(number).value_or(0) > 0)
    return {.runs = parse_integer(number)};
  const double seconds = text.ends_with('x') ? -1 : parse_real(number).value_or(-1);
  if (seconds == 0) return {.runs = 1};
  // The runs themselves must add up to this, whatever time passes between them.
  if (seconds > 0 && seconds < 1e6) {
    return {.is_last = [left = std::llround(seconds * kSecond)](Nanoseconds time) mutable {
      return (left -= time) <= 0;
    }};
  }
  throw BadFlag(usage_error(
      "--benchmark_min_time must be seconds, as in 0.5s, or a count, as in 100x, not '{}'", text));
}

void add_aggregates(std::vector<GoogleRow>& rows, std::size_t first) {
  const auto count = static_cast<std::int64_t>(rows.size() - first);
  std::vector<GoogleRow> aggregates;
  for (const char* name : {"mean", "median", "stddev", "cv"}) {
    GoogleRow& row = aggregates.emplace_back(rows.back());
    row.aggregate = name;
    row.iterations = count;
  }
  for (double GoogleRow::* figure :
       {&GoogleRow::real_time, &GoogleRow::cpu_time, &GoogleRow::per_second}) {
    std::vector<double> values;
    for (const GoogleRow& row : std::span(rows).subspan(first)) values.push_back(row.*figure);
    const Summary summary = summarize(values);
    aggregates[0].*figure = summary.mean;
    aggregates[1].*figure = summary.median;
    aggregates[2].*figure = *summary.standard_deviation;
    aggregates[3].*figure = summary.mean > 0 ? *summary.standard_deviation / summary.mean : 0;
  }
  rows.insert(rows.end(), aggregates.begin(), aggregates.end());
}

}  // namespace

GoogleBenchmark::GoogleBenchmark(Flags& flags)
    : timing_(read_min_time(flags.take({"benchmark_min_time"}).value_or("0.5s"))),
      repetitions_(flags.take_integer("benchmark_repetitions", 1).value_or(1)),
      filter_(flags.take({"benchmark_filter"}).value_or("all")),
      format_(take_choice(flags, {"benchmark_format"}, {"console", "json", "csv"})),
      out_(flags.take({"benchmark_out"})),
      out_format_(take_choice(flags, {"benchmark_out_format"}, {"json", "console", "csv"})),
      unit_(take_choice(flags, {"time_unit", "benchmark_time_unit"}, {"", "ms", "us", "ns", "s"})),
      only_lists_(flags.take_switch("benchmark_list_tests").value_or(false)),
      reports_aggregates_only_(
          flags.take_switch("benchmark_report_aggregates_only").value_or(false)),
      displays_aggregates_only_(
          flags.take_switch("benchmark_display_aggregates_only").value_or(false)) {
  if (const double seconds = flags.take_real("benchmark_min_warmup_time", 0).value_or(0);
      seconds > 0)
    timing_.warmup_time = std::llround(seconds * kSecond);
  if (flags.take_switch("benchmark_dry_run").value_or(false)) {
    timing_ = {.runs = 1, .warmup = 0};
    repetitions_ = 1;
  }
  for (const std::string& list : flags.take_all({"benchmark_context"})) {
    for (const std::string_view entry : tokens(list, ",")) {
      const auto sides = split(entry, '=');
      if (sides.size() != 2)
        throw BadFlag(usage_error("--benchmark_context: '{}' is not KEY=VALUE", entry));
      context_.emplace_back(sides[0], sides[1]);
    }
  }
  flags.allow_only("benchmark_color", {"auto", "false", "no", "0"});
  flags.allow_only("benchmark_counters_tabular", {"false", "0"});
  flags.allow_only("benchmark_enable_random_interleaving", {"false", "0"});
}

bool GoogleBenchmark::selects(const std::string& name) const {
  if (filter_ == "all") return true;
  const bool negative = filter_.starts_with('-');
  regex_t pattern{};
  if (regcomp(&pattern, filter_.substr(negative ? 1 : 0).c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    throw BadFlag(usage_error("--benchmark_filter: '{}' is not a regular expression", filter_));
  const bool matches = regexec(&pattern, name.c_str(), 0, nullptr, 0) == 0;
  regfree(&pattern);
  return matches != negative;
}

void GoogleBenchmark::report(std::span<const Family> families, std::int64_t batch,
                             const std::string& usual_unit) const {
  GoogleReport all{families.front().repetitions.front().device, context_,
                   unit_.empty() ? usual_unit : unit_, repetitions_};
  for (const Family& family : families) {
    const std::size_t first = all.rows.size();
    for (const Result& result : family.repetitions) {
      const Timing& timing = *result.timing;
      const auto each = static_cast<double>(batch);
      all.rows.push_back(
          {.run_name = family.name,
           .family = static_cast<std::size_t>(&family - families.data()),
           .repetition = all.rows.size() - first,
           .iterations = timing.summary.n * batch,
           .real_time = timing.summary.mean / each,
           .cpu_time = timing.cpu_time / each,
           .per_second = each * kSecond / timing.summary.mean,
           .label = result.notices.has(WarningCode::kSoftwareAdapter) ? "software adapter" : ""});
    }
    if (repetitions_ > 1) add_aggregates(all.rows, first);
  }
  GoogleReport brief = all;
  if (repetitions_ > 1)
    std::erase_if(brief.rows, [](const GoogleRow& row) { return row.aggregate.empty(); });

  if (out_) replace_file(*out_, (reports_aggregates_only_ ? brief : all).in_format(out_format_));
  if (format_ != "json") write_to_stderr(all.context_text());
  write_to_stdout(
      (reports_aggregates_only_ || displays_aggregates_only_ ? brief : all).in_format(format_));
}

}  // namespace nnlap::compat
