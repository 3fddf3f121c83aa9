#include "host/report/terminal/history_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "host/report/text/escapes.h"

namespace nnlap {
namespace {

// In a long list, the nights without a figure give way to the changes.
std::vector<const EventInWords*> events_worth_listing(const TrendInWords& trend) {
  constexpr std::size_t kMostEvents = 10;
  std::vector<const EventInWords*> events;
  for (const EventInWords& event : trend.events) events.push_back(&event);
  std::ranges::stable_sort(events, {}, [](const EventInWords* words) {
    return words->event->kind == TrendEvent::Kind::kMissing;
  });
  events.resize(std::min(events.size(), kMostEvents));
  std::ranges::sort(events);
  return events;
}

}  // namespace

void write_history(Page& page, const HistoryDigest& digest) {
  page.line(digest.lead.advice, digest.lead.tone == Tone::kPlain ? Tone::kGood : digest.lead.tone);
  page.line(digest.scope, Tone::kFaint);
  page.line();
  page.table(digest.table.rows, digest.table.alignment);
  for (const TrendInWords& trend : digest.trends) {
    if (trend.events.empty()) continue;
    page.line();
    page.add("  ").line(trend.label, Tone::kStrong);
    const auto listed = events_worth_listing(trend);
    for (const EventInWords* event : listed) {
      page.add("    ").add(event->when, event->tone).add("  ").line(event->what);
      for (const std::string& change : event->changes)
        page.add("      ").line(change, Tone::kFaint);
    }
    if (const std::size_t more = trend.events.size() - listed.size(); more > 0)
      page.add("    ").line(fmt::format("and {} more, which the page has", more), Tone::kFaint);
  }
}

std::string to_markdown(const HistoryDigest& digest) {
  std::string text =
      fmt::format("**{}**\n\n{}\n\n{}", as_markdown(digest.lead.advice), as_markdown(digest.scope),
                  to_markdown(without_empty_columns(digest.table)));
  for (const TrendInWords& trend : digest.trends) {
    if (trend.events.empty()) continue;
    text +=
        fmt::format("{}- {}\n", text.ends_with("|\n") ? "\n" : "", as_markdown(trim(trend.label)));
    const auto listed = events_worth_listing(trend);
    for (const EventInWords* event : listed) {
      text += fmt::format("  - {}: {}\n", as_markdown(trim(event->when)), as_markdown(event->what));
      for (const std::string& change : event->changes)
        text += fmt::format("    - {}\n", as_markdown(change));
    }
    if (const std::size_t more = trend.events.size() - listed.size(); more > 0)
      text += fmt::format("  - and {} more\n", more);
  }
  return text;
}

}  // namespace nnlap
