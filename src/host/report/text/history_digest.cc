#include "host/report/text/history_digest.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text.h"
#include "host/report/text/cell_labels.h"
#include "host/report/text/diff_phrases.h"
#include "host/report/text/digest.h"
#include "host/report/text/phrases.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostCellsInLead = 5;

bool tells_speed(const Metric& metric) {
  return metric.unit == Unit::kNanoseconds || metric.unit == Unit::kPerSecond;
}

bool is_gradual(const TrendEvent& event) { return event.step.kind == SeriesStep::Kind::kGradual; }

// "+21%", "-3.5%".
std::string signed_percent(double ratio) {
  const double percent = 100 * (ratio - 1);
  return fmt::format("{:+.{}f}%", percent, std::abs(percent) < 9.95 ? 1 : 0);
}

// "latency", "GPU memory".
std::string noun_of(const Metric& metric) {
  const std::string_view title = title_of(metric);
  if (title.starts_with("GPU")) return std::string(title);
  const bool is_a_part = metric.unit == Unit::kPerSecond && !metric.words.empty();
  return lowercase(title) + (is_a_part ? " rate" : "");
}

// "latency rose from 1.00 ms to 1.21 ms".
std::string describe_move(const Metric& metric, double before, double after) {
  return fmt::format("{} {} from {} to {}", noun_of(metric), after > before ? "rose" : "fell",
                     format_figure(metric, before), format_figure(metric, after));
}

EventInWords describe_step(const TrendEvent& event, std::span<const Night> nights) {
  const auto& [kind, estimate, earliest, latest] = event.step;
  EventInWords words{.when = nights[event.night].name, .mark = signed_percent(estimate.ratio)};
  words.what = fmt::format(
      "{}: {} ({} to {})", describe_move(*event.metric, event.before, event.after), words.mark,
      signed_percent(estimate.interval->low), signed_percent(estimate.interval->high));
  words.tone = event.is_for_the_worse() ? Tone::kBad : Tone::kGood;
  if (is_gradual(event)) {
    words.when = "around " + words.when;
    words.what += ", little by little";
  } else if (earliest != latest) {
    words.what +=
        fmt::format(", on a night from {} to {}", nights[earliest].name, nights[latest].name);
  }
  if (kind == SeriesStep::Kind::kUnconfirmed) words.what += "; one night alone may be noise";
  if (!event.reason.empty()) words.what += "; undecided, since " + event.reason;
  if (kind == SeriesStep::Kind::kUnconfirmed || !event.reason.empty()) {
    words.tone = Tone::kCaution;
    words.mark += "?";
  }
  return words;
}

EventInWords describe_event(const TrendEvent& event, std::span<const Night> nights) {
  using enum TrendEvent::Kind;
  EventInWords words{.when = nights[event.night].name, .tone = Tone::kBad};
  if (event.last != event.night) words.when += " to " + nights[event.last].name;
  switch (event.kind) {
    case kStep:
      words = describe_step(event, nights);
      break;
    case kFailed:
      words.what = event.reason.empty() ? "failed" : "failed: " + event.reason;
      break;
    case kWrong:
      words.what = "the outputs were wrong, so the time does not count";
      break;
    case kMissing:
      words.what = "not measured";
      words.tone = Tone::kFaint;
      break;
    case kOutputs:
      words.what = "the outputs changed: " + event.reason;
      words.tone = Tone::kCaution;
      break;
    case kAccuracy:
      words.what = describe_move(*event.metric, event.before, event.after);
      break;
  }
  words.event = &event;
  return words;
}

std::vector<EventInWords> describe_events(const Trend& trend, std::span<const Night> nights) {
  std::vector<EventInWords> events;
  for (const TrendEvent& event : trend.events) events.push_back(describe_event(event, nights));
  std::ranges::stable_sort(events, std::greater(),
                           [](const EventInWords& words) { return words.event->night; });
  std::vector<std::string> changes;
  for (auto words = events.begin(); words != events.end(); ++words) {
    for (const Change& change : words->event->changes) {
      if (std::ranges::count(changes, change_text(change)) == 0)
        changes.push_back(change_text(change));
    }
    if (words + 1 != events.end() && words[1].event->night == words->event->night) continue;
    if (changes.empty() && !words->mark.empty() && !is_gradual(*words->event))
      changes = {"nothing else that nnlap records changed"};
    words->changes = std::exchange(changes, {});
  }
  return events;
}

bool has_event(const Trend& trend, TrendEvent::Kind kind) {
  return std::ranges::count(trend.events, kind, &TrendEvent::kind) != 0;
}

// "slower", "less memory".
std::string comparative_of(const Metric& metric, bool is_worse) {
  if (tells_speed(metric)) return is_worse ? "slower" : "faster";
  if (metric.unit == Unit::kShare) return "less accurate";
  return is_worse ? "more memory" : "less memory";
}

std::string state_in_words(const Trend& trend) {
  const Metric* const metric = trend.position.metric;
  switch (trend.position.outlook) {
    case Outlook::kFailing:
      return "fails";
    case Outlook::kWrong:
      return "wrong outputs";
    case Outlook::kWorse:
      return comparative_of(*metric, true);
    case Outlook::kInDoubt:
      return "maybe " + comparative_of(*metric, true);
    case Outlook::kAbsent:
      return "not measured";
    case Outlook::kBetter:
      return comparative_of(*metric, false);
    case Outlook::kNoisy:
      return "noisy";
    case Outlook::kRecovered:
      return "recovered";
    case Outlook::kSteady:
      break;
  }
  const auto counted = std::ranges::count_if(
      trend.states, [](NightState state) { return state <= NightState::kDisturbed; });
  return std::cmp_less(counted, kFewestNights) ? "too few nights" : "steady";
}

Tone tone_of(Outlook outlook) {
  if (outlook <= Outlook::kWorse) return Tone::kBad;
  return outlook <= Outlook::kAbsent ? Tone::kCaution : Tone::kPlain;
}

// What the reader must know of a cell that is not fine.
std::string explain_position(const Trend& trend, const TrendInWords& words,
                             std::span<const Night> nights) {
  const auto& [outlook, metric, was, now, since] = trend.position;
  const std::string& night = nights[since].name;
  std::string text = fmt::format("{}: {} since {}", words.label, words.state, night);
  if (metric != nullptr) text += "; its " + describe_move(*metric, was, now);
  std::vector<std::string> names;
  for (const TrendEvent& event : trend.events) {
    if (event.night != since || event.metric != metric) continue;
    if (is_gradual(event)) return text + ", little by little.";
    for (const Change& change : event.changes) names.push_back(change_text(change));
    break;
  }
  constexpr std::size_t kMostNamed = 3;
  if (names.size() > kMostNamed) {
    names[kMostNamed - 1] = fmt::format("and {} more", names.size() - kMostNamed + 1);
    names.resize(kMostNamed);
  }
  return text + (names.empty() ? "." : fmt::format(". Also changed then: {}.", join(names, "; ")));
}

std::string history_headline(const History& history) {
  const auto count = [&](Outlook from, Outlook to) {
    return std::ranges::count_if(history.trends, [&](const Trend& trend) {
      return from <= trend.position.outlook && trend.position.outlook <= to;
    });
  };
  std::vector<std::string> clauses;
  const auto add = [&](std::int64_t cells, std::string_view one, std::string_view several) {
    if (cells == 0) return;
    const std::string of_all = " of " + count_of(std::ssize(history.trends), "cell");
    clauses.push_back(
        fmt::format("{}{} {}", cells, clauses.empty() ? of_all : "", cells == 1 ? one : several));
  };
  using enum Outlook;
  add(count(kFailing, kFailing), "fails", "fail");
  add(count(kWrong, kWrong), "gives wrong outputs", "give wrong outputs");
  add(count(kWorse, kWorse), "has regressed", "have regressed");
  if (!clauses.empty()) return join(clauses) + ".";
  add(count(kInDoubt, kInDoubt), "may have regressed", "may have regressed");
  add(count(kAbsent, kAbsent), "is missing from the last night", "are missing from the last night");
  add(std::ranges::count_if(
          history.trends,
          [](const Trend& trend) { return has_event(trend, TrendEvent::Kind::kOutputs); }),
      "changed its outputs", "changed their outputs");
  if (!clauses.empty()) return join(clauses) + ".";
  if (const auto noisy = count(kNoisy, kNoisy); noisy != 0) {
    return fmt::format("No cell is clearly worse than it was, but {} {} too noisy to tell.", noisy,
                       noisy == 1 ? "is" : "are");
  }
  const auto better = count(kBetter, kBetter);
  return better == 0 ? "No cell is worse than it was."
                     : fmt::format("No cell is worse than it was, and {} improved.", better);
}

Page::Row trend_row(const Trend& trend, const TrendInWords& words, std::span<const Night> nights) {
  const auto& [outlook, metric, was, now, since] = trend.position;
  Page::Row row{words.label, words.state, "", "", "", "", ""};
  if (has_event(trend, TrendEvent::Kind::kOutputs)) row[1] += ", outputs changed";
  if (metric != nullptr) {
    row[2] = title_of(*metric);
    row[3] = format_figure(*metric, was);
    row[4] = format_figure(*metric, now);
    row[5] = signed_percent(now / was);
  } else if (outlook >= Outlook::kNoisy && !trend.series.empty() &&
             !trend.series.front().levels.empty()) {
    const TrendLine& speed = trend.series.front();
    // The last night alone is no level to go by.
    const bool ends_alone =
        speed.levels.size() > 1 && speed.levels.back().end - speed.levels.back().first == 1;
    row[2] = title_of(*speed.metric);
    row[4] = format_figure(*speed.metric, speed.levels.rbegin()[ends_alone ? 1 : 0].value);
  }
  if (outlook <= Outlook::kBetter) row[6] = nights[since].name;
  return row;
}

}  // namespace

std::string_view title_of(const Metric& metric) {
  if (metric.name == "median") return "Latency";
  return metric.name == "streams" ? "Throughput" : metric.words;
}

HistoryDigest make_history_digest(const History& history) {
  const auto& [nights, threshold, trends] = history;
  std::vector<CellName> cells;
  for (const Trend& trend : trends) cells.push_back(trend.cell);
  const auto [labels, shared] = label_cells(cells);

  HistoryDigest digest{
      .lead = {history_headline(history), tone_of(trends.front().position.outlook)},
      .scope = fmt::format("{} from {} to {}. A change counts from {:g}%.{}{}",
                           count_of(std::ssize(nights), "night"), nights.front().name,
                           nights.back().name, 100 * threshold, shared.empty() ? "" : " ", shared),
      .table = {{{"Cell", "State", "Figure", "Was", "Now", "Change", "Since"}}, "lllrrrl"}};
  for (const Trend& trend : trends) {
    const TrendInWords& words = digest.trends.emplace_back(
        labels[digest.trends.size()].text(), state_in_words(trend), describe_events(trend, nights));
    digest.table.rows.push_back(trend_row(trend, words, nights));
    digest.table.tones.push_back(tone_of(trend.position.outlook));
    if (trend.position.outlook <= Outlook::kAbsent && digest.lead.reasons.size() < kMostCellsInLead)
      digest.lead.reasons.push_back(explain_position(trend, words, nights));
  }
  return digest;
}

}  // namespace nnlap
