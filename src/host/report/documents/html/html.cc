#include "host/report/documents/html/html.h"

#include <algorithm>
#include <cmath>

#include "core/base/version.h"
#include "host/report/text/digest.h"
#include "host/report/text/escapes.h"
#include "host/result/document.h"

namespace nnlap {
namespace {

constexpr const char* kStyle =
#include "host/report/documents/html/style.css.inc"
    ;
constexpr const char* kChartsScript =
#include "host/report/documents/html/charts.js.inc"
    ;
constexpr const char* kPageScript =
#include "host/report/documents/html/page.js.inc"
    ;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverlength-strings"
constexpr const char* kChartLibrary =
#include "chart.min.js.inc"
    ;
#pragma GCC diagnostic pop

std::string html_table(const Table& table, std::string_view id) {
  std::string text = fmt::format(R"(<div class="scroll"><table id="{}">)", id);
  for (const Page::Row& row : table.rows) {
    const bool is_heading = &row == table.rows.data();
    text += is_heading ? "<thead><tr>" : "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += fmt::format("<{0}{1}>{2}</{0}>", is_heading ? "th" : "td",
                          table.alignment[i] == 'r' ? R"( class="number")" : "", as_markup(row[i]));
    }
    text += is_heading ? "</tr></thead><tbody>\n" : "</tr>\n";
  }
  return text + "</tbody></table></div>\n";
}

// The median and the longest of each stretch of runs.
document::Json series_of(std::span<const Nanoseconds> samples) {
  constexpr std::size_t kMostPoints = 200;
  const std::size_t each = (samples.size() + kMostPoints - 1) / kMostPoints;
  std::vector<Nanoseconds> medians;
  std::vector<Nanoseconds> longest;
  for (std::size_t first = 0; first < samples.size(); first += each) {
    const auto stretch = samples.subspan(first, std::min(each, samples.size() - first));
    std::vector<double> times(stretch.begin(), stretch.end());
    medians.push_back(std::llround(quantile(times, 0.5)));
    longest.push_back(std::ranges::max(stretch));
  }
  return {{"runs_each", each}, {"median_ns", medians}, {"max_ns", longest}};
}

// The document's JSON, with each result's samples thinned to a series.
std::string outline_of(const Findings& findings) {
  document::Json json = document::findings_json(findings, document::Extent::kOutline);
  for (std::size_t i = 0; i < findings.results.size(); ++i) {
    if (const auto& timing = findings.results[i].timing)
      json["results"][i]["series"] = series_of(timing->samples);
  }
  return json_fields::to_text(json, -1);
}

// The script parses a document only when it is shown. Outside a string, JSON has no '<'.
std::string html_data(const Findings& findings) {
  std::string text =
      fmt::format(R"(<script type="application/json" data-results="{}">)", findings.results.size());
  for (const char character : outline_of(findings)) {
    if (character == '<') {
      text += "\\u003c";
    } else {
      text += character;
    }
  }
  return text + "</script>\n";
}

}  // namespace

std::string to_html(std::span<const Findings> documents) {
  const Digest digest = make_digest(documents);
  std::string text = fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>nnlap report</title><style>{}</style></head><body><main>
<header><span>nnlap {}</span><button id="theme" hidden>Light or dark</button></header>
)",
                                 kStyle, kVersion);
  for (const std::string& sentence : digest.conclusions)
    text += fmt::format("<p class=\"conclusion\">{}</p>\n", as_markup(sentence));
  for (const std::string& caution : digest.cautions)
    text += fmt::format("<p class=\"caution\">{}</p>\n", as_markup(caution));
  if (!digest.matrix.rows.empty())
    text += "<h2>Median time, by backend</h2>\n" + html_table(digest.matrix, "matrix");
  text += "<h2>Results</h2>\n" + html_table(digest.results, "results") +
          "<div id=\"details\"></div></main>\n";
  for (const Findings& findings : documents) text += html_data(findings);
  return text + fmt::format("<script>{}</script>\n<script>{}{}</script></body></html>\n",
                            kChartLibrary, kChartsScript, kPageScript);
}

}  // namespace nnlap
