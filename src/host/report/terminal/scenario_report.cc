#include "host/report/terminal/scenario_report.h"

#include "core/base/text.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

void write_windows(Page& page, const Scenario& scenario, std::span<const Window> windows) {
  const Window& first = windows.front();
  const TimeUnit unit(first.median);
  const auto reading = [](std::optional<double> value, std::string_view symbol) {
    return value ? fmt::format("{:.0f} {}", *value, symbol) : "";
  };
  std::vector<Page::Row> rows{{"Up to", "Runs", "Median", "Drift",
                               scenario.streams ? "A second" : "", first.megahertz ? "CPU" : "",
                               first.celsius ? "Hottest" : ""}};
  for (const Window& window : windows) {
    rows.push_back(
        {format_time(window.end), std::to_string(window.runs), unit.with_unit(window.median),
         &window == &first ? ""
                           : fmt::format("{:+.1f}%", 100 * ((window.median / first.median) - 1)),
         scenario.streams ? format_number(window.per_second) : "", reading(window.megahertz, "MHz"),
         reading(window.celsius, "°C")});
  }
  page.line();
  page.table(rows, "rrrrrrr");
  page.line();
}

}  // namespace

void write_scenario_figures(Page& page, const Scenario& scenario, const Timing& timing) {
  if (const auto& deadlines = timing.deadlines; deadlines && scenario.rate) {
    page.field("Deadlines",
               fmt::format("{} of {} missed, at {} each", deadlines->missed, timing.summary.n,
                           format_time(kSecond / *scenario.rate)),
               deadlines->missed == 0 ? Tone::kGood : Tone::kBad);
    page.field(
        "",
        fmt::format("the latency includes lateness (median {}, most {}); the engine's median is {}",
                    format_time(deadlines->lateness_median), format_time(deadlines->lateness_max),
                    format_time(deadlines->service_median)));
  }
  if (scenario.cold_start)
    page.field("Cold start",
               "each run is a fresh process, from loading the engine to the first result");
  if (!timing.windows.empty()) write_windows(page, scenario, timing.windows);
}

}  // namespace nnlap
