#include "report/way_report.h"

#include "base/text.h"
#include "report/units.h"

namespace nnlap {
namespace {

void write_windows(Page& page, const Way& way, std::span<const Window> windows) {
  const Window& first = windows.front();
  const TimeUnit unit(first.median);
  const auto reading = [](std::optional<double> value, std::string_view symbol) {
    return value ? fmt::format("{:.0f} {}", *value, symbol) : "";
  };
  std::vector<Page::Row> rows{{"Up to", "Runs", "Median", "Drift", way.streams ? "A second" : "",
                               first.megahertz ? "CPU" : "", first.celsius ? "Hottest" : ""}};
  for (const Window& window : windows) {
    rows.push_back(
        {format_time(window.end), std::to_string(window.runs), unit.with_unit(window.median),
         &window == &first ? ""
                           : fmt::format("{:+.1f}%", 100 * ((window.median / first.median) - 1)),
         way.streams ? format_number(window.per_second) : "", reading(window.megahertz, "MHz"),
         reading(window.celsius, "°C")});
  }
  page.line();
  page.table(rows, "rrrrrrr");
  page.line();
}

}  // namespace

std::string describe(const Way& way) {
  std::vector<std::string> pieces;
  if (way.cold_start) pieces.emplace_back("cold start");
  if (way.streams) pieces.push_back(count_of(*way.streams, "stream"));
  if (way.rate) pieces.push_back(fmt::format("{:g} runs a second", *way.rate));
  if (way.delay) pieces.push_back(format_time(*way.delay) + " between runs");
  if (way.sustained) pieces.push_back("sustained for " + format_time(*way.sustained));
  return join(pieces);
}

void write_way_figures(Page& page, const Way& way, const Timing& timing) {
  if (const auto& deadlines = timing.deadlines) {
    page.field("Deadlines",
               fmt::format("{} of {} missed, at {} each", deadlines->missed, timing.summary.n,
                           format_time(way.period())),
               deadlines->missed == 0 ? Tone::kGood : Tone::kBad);
    page.field(
        "",
        fmt::format("the latency includes lateness (median {}, most {}); the engine's median is {}",
                    format_time(deadlines->lateness_median), format_time(deadlines->lateness_max),
                    format_time(deadlines->service_median)));
  }
  if (way.cold_start)
    page.field("Cold start",
               "each run is a fresh process, from loading the engine to the first result");
  if (!timing.windows.empty()) write_windows(page, way, timing.windows);
}

}  // namespace nnlap
