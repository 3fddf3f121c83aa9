#include "host/report/documents/html/trend_page.h"

#include <array>
#include <cmath>

#include "core/base/text.h"
#include "host/report/documents/html/frame.h"
#include "host/report/text/diff_phrases.h"
#include "host/report/text/escapes.h"
#include "host/report/text/history_digest.h"
#include "host/result/document.h"

namespace nnlap {
namespace {

constexpr const char* kTrendStyle =
#include "host/report/documents/html/trend_page.css.inc"
    ;
constexpr const char* kTrendScript =
#include "host/report/documents/html/trend_page.js.inc"
    ;

constexpr const char* kTrendKey = R"(<p class="key faint">
<span><i class="band"></i>each night, with its 95% interval</span>
<span><i class="level"></i>level</span>
<span><i class="disturbed"></i>disturbed</span>
<span><i class="wrong"></i>wrong outputs</span>
<span><i class="failed"></i>failed</span>
<span><i class="missing"></i>not measured</span></p>
)";

const char* name_in_page(NightState state) {
  constexpr std::array kNames{"", "disturbed", "wrong outputs", "failed", "not measured"};
  return kNames.at(static_cast<std::size_t>(state));
}

const char* colour_of(Tone tone) { return class_of(tone == Tone::kPlain ? Tone::kFaint : tone); }

struct AxisUnit {
  const char* name;
  double size;  // In the metric's own unit.
};

AxisUnit axis_unit(const TrendLine& series) {
  switch (series.metric->unit) {
    case Unit::kNanoseconds:
      return {"ms", kMillisecond};
    case Unit::kPerSecond:
      return {series.metric->name == "streams" ? "inferences/s" : "tokens/s", 1};
    case Unit::kKilobytes:
      return {"MB", 1024};
    case Unit::kShare:
      return {"%", 0.01};
    case Unit::kCount:
    case Unit::kScore:
      break;
  }
  return {"", 1};
}

// Five digits are more than a chart shows, and keep the page small.
double with_five_digits(double value) {
  if (value <= 0) return 0;
  const double scale = std::pow(10, 4 - std::floor(std::log10(value)));
  return std::round(value * scale) / scale;
}

document::Json series_for_page(const TrendLine& series, const TrendInWords& words) {
  using document::Json;
  const AxisUnit unit = axis_unit(series);
  const auto scaled = [&](double value) { return with_five_digits(value / unit.size); };
  Json json = document::roomy_object();
  json["title"] = title_of(*series.metric);
  json["unit"] = unit.name;
  json["figures"] = document::array_of(series.figures, [&](const std::optional<Figure>& figure) {
    if (!figure) return Json();
    if (!figure->interval) return Json::array({scaled(figure->value)});
    return Json::array(
        {scaled(figure->value), scaled(figure->interval->low), scaled(figure->interval->high)});
  });
  json["levels"] = document::array_of(series.levels, [&](const SeriesLevel& level) {
    return Json{{"first", level.first}, {"last", level.end - 1}, {"value", scaled(level.value)}};
  });
  Json& marks = json["marks"] = Json::array();
  for (const EventInWords& each : words.events) {
    const TrendEvent& event = *each.event;
    if (event.metric != series.metric) continue;
    marks.push_back({{"night", event.night},
                     {"text", each.mark},
                     {"colour", colour_of(each.tone)},
                     {"changes", document::array_of(event.changes, change_text)}});
  }
  const Unit kind = series.metric->unit;
  json["shown"] = kind == Unit::kNanoseconds || kind == Unit::kPerSecond || !json["marks"].empty();
  return json;
}

std::string history_for_page(const History& history, const HistoryDigest& digest) {
  document::Json trends = document::Json::array();
  for (const Trend& trend : history.trends) {
    const TrendInWords& words = digest.trends[trends.size()];
    document::Json json = document::roomy_object();
    json["states"] = document::array_of(trend.states, name_in_page);
    json["series"] = document::array_of(
        trend.series, [&](const TrendLine& series) { return series_for_page(series, words); });
    trends.push_back(std::move(json));
  }
  document::Json json = document::roomy_object();
  json["nights"] = document::array_of(history.nights, std::mem_fn(&Night::name));
  json["trends"] = std::move(trends);
  return json_fields::to_text(json, -1);
}

std::string html_event(const EventInWords& event) {
  std::string text = fmt::format(R"(<li><b class="{}">{}</b> {})", colour_of(event.tone),
                                 as_markup(event.when), as_markup(event.what));
  for (const std::string& change : event.changes)
    text += fmt::format(R"(<span class="faint">{}</span>)", as_markup(change));
  return text + "</li>\n";
}

std::string html_trend(const Trend& trend, const TrendInWords& words, Tone tone) {
  CellName whereabouts = trend.cell;
  whereabouts.model.clear();
  std::string text = fmt::format(
      "<section class=\"trend\"><h2>{} <small class=\"{}\">{}</small></h2>\n"
      "<p class=\"faint\">{}</p><div class=\"figures\"></div><ul class=\"events\">\n",
      as_markup(words.label), colour_of(tone), as_markup(words.state),
      as_markup(trim(whereabouts.text())));
  for (const EventInWords& event : words.events) text += html_event(event);
  return text + "</ul></section>\n";
}

}  // namespace

std::string to_html(const History& history) {
  const HistoryDigest digest = make_history_digest(history);
  std::string body = html_lead(digest.lead) +
                     fmt::format("<p class=\"faint\">{}</p>\n", as_markup(digest.scope)) +
                     html_table(digest.table, "cells") + kTrendKey;
  for (std::size_t i = 0; i < history.trends.size(); ++i)
    body += html_trend(history.trends[i], digest.trends[i], digest.table.tones[i]);
  body += html_data("history", history_for_page(history, digest));
  return html_page("history", body, kTrendScript, kTrendStyle);
}

}  // namespace nnlap
