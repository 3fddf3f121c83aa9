#include "host/report/documents/html/frame.h"

#include <fmt/core.h>

#include <array>

#include "core/base/version.h"
#include "host/report/text/escapes.h"

namespace nnlap {
namespace {

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverlength-strings"
constexpr const char* kChartLibrary =
#include "chart.min.js.inc"
    ;
#pragma GCC diagnostic pop
constexpr const char* kCommonStyle =
#include "host/report/documents/html/style.css.inc"
    ;
constexpr const char* kCommonScript =
#include "host/report/documents/html/common.js.inc"
    ;

const char* class_of(Tone tone) {
  constexpr std::array kClasses{"plain", "strong", "faint", "good", "caution", "bad"};
  return kClasses.at(static_cast<std::size_t>(tone));
}

std::string html_cells(const Page::Row& row, std::string_view alignment, const char* tag) {
  std::string text;
  for (std::size_t i = 0; i < row.size(); ++i) {
    std::string attributes = alignment[i] == 'r' ? R"( class="number")" : "";
    if (i + 1 == row.size() && row.size() < alignment.size())
      attributes = fmt::format(R"( colspan="{}")", alignment.size() - i);
    text += fmt::format("<{0}{1}>{2}</{0}>", tag, attributes, as_markup(row[i]));
  }
  return text;
}

}  // namespace

std::string html_lead(const Lead& lead) {
  std::string text =
      fmt::format("<h1 class=\"{}\">{}</h1>\n", class_of(lead.tone), as_markup(lead.advice));
  for (const std::string& reason : lead.reasons)
    text += fmt::format("<p class=\"reason\">{}</p>\n", as_markup(reason));
  for (const std::string& caution : lead.cautions)
    text += fmt::format("<p class=\"caution\">{}</p>\n", as_markup(caution));
  return text;
}

std::string html_table(const Table& table, std::string_view id) {
  const auto [rows, alignment, tones] = without_empty_columns(table);
  std::string text =
      fmt::format("<div class=\"scroll\"><table id=\"{}\"><thead><tr>{}</tr></thead><tbody>\n", id,
                  html_cells(rows.front(), alignment, "th"));
  for (std::size_t i = 1; i < rows.size(); ++i) {
    text += fmt::format("<tr class=\"{}\">{}</tr>\n",
                        class_of(tones.empty() ? Tone::kPlain : tones[i - 1]),
                        html_cells(rows[i], alignment, "td"));
  }
  return text + "</tbody></table></div>\n";
}

// Outside a string, JSON has no '<', so no name can end the element.
std::string html_data(std::string_view id, std::string_view json) {
  std::string text = fmt::format(R"(<script type="application/json" id="{}">)", id);
  for (const char character : json) {
    if (character == '<') {
      text += "\\u003c";
    } else {
      text += character;
    }
  }
  return text + "</script>\n";
}

std::string html_page(std::string_view title, std::string_view body, std::string_view script,
                      std::string_view style) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0}</title><style>{1}{2}</style></head><body><main>
<header><span>nnlap {3} · {0}</span><button id="theme" hidden>Light or dark</button></header>
{4}</main>
<script>{5}</script>
<script>{6}{7}</script></body></html>
)",
                     as_markup(title), kCommonStyle, style, kVersion, body, kChartLibrary,
                     kCommonScript, script);
}

}  // namespace nnlap
