#include "host/report/documents/html/html.h"

#include "core/base/version.h"
#include "host/report/text/digest.h"
#include "host/report/text/escapes.h"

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

// Each is parsed only when it is shown. Outside a string, JSON has no '<'.
std::string html_data(const StoredDocument& stored) {
  std::string text =
      fmt::format(R"(<script type="application/json" data-results="{}">)", stored.results.size());
  for (const char character : stored.outline) {
    if (character == '<') {
      text += "\\u003c";
    } else {
      text += character;
    }
  }
  return text + "</script>\n";
}

}  // namespace

std::string to_html(std::span<const StoredDocument> documents) {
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
  for (const StoredDocument& stored : documents) text += html_data(stored);
  return text + fmt::format("<script>{}</script>\n<script>{}{}</script></body></html>\n",
                            kChartLibrary, kChartsScript, kPageScript);
}

}  // namespace nnlap
