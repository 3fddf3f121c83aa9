#include "host/report/documents/html/frame.h"

#include <fmt/core.h>

#include <array>
#include <utility>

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

std::string html_cells(const Table::Row& row, std::string_view alignment, const char* tag) {
  std::string text;
  for (std::size_t i = 0; i < row.size(); ++i) {
    constexpr std::size_t kLongestUnwrapped = 56;
    const bool runs_on = i + 1 == row.size() && row.size() < alignment.size();
    std::string attributes = runs_on ? fmt::format(R"( colspan="{}")", alignment.size() - i) : "";
    if (row[i].size() > kLongestUnwrapped) {
      attributes += R"( class="long")";
    } else if (alignment[i] == 'r' && !runs_on) {
      attributes += R"( class="number")";
    }
    text += fmt::format("<{0}{1}>{2}</{0}>", tag, attributes, as_markup(row[i]));
  }
  return text;
}

std::string html_span(const char* tag, const Page::Span& span) {
  return fmt::format(R"(<{0} class="{1}">{2}</{0}>)", tag, class_of(span.tone),
                     as_markup(span.text));
}

std::string html_field(const Page::Field& field) {
  return (field.label.empty() ? "" : fmt::format("<dt>{}</dt>", as_markup(field.label))) +
         html_span("dd", field.value);
}

std::string html_line(const Page::Line& line) {
  std::string text;
  for (const Page::Span& span : line.spans) text += html_span("span", span);
  return text.empty() ? "" : "<p>" + text + "</p>\n";
}

}  // namespace

const char* class_of(Tone tone) {
  constexpr std::array kClasses{"plain", "strong", "faint", "good", "caution", "bad"};
  return kClasses.at(static_cast<std::size_t>(tone));
}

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
  const Table shown = without_empty_columns(table);
  std::string text =
      fmt::format("<div class=\"scroll\"><table{}><thead><tr>{}</tr></thead><tbody>\n",
                  id.empty() ? "" : fmt::format(" id=\"{}\"", id),
                  html_cells(shown.rows.front(), shown.alignment, "th"));
  for (std::size_t i = 1; i < shown.rows.size(); ++i) {
    text += fmt::format(
        "<tr class=\"{}\"{}>{}</tr>\n", class_of(shown.tone_of(i)),
        shown.results.empty() ? "" : fmt::format(" data-result=\"{}\"", shown.results[i - 1]),
        html_cells(shown.rows[i], shown.alignment, "td"));
  }
  return text + "</tbody></table></div>\n";
}

std::string html_blocks(const Page& page, std::string_view id) {
  std::string text;
  std::string fields;
  const auto end_fields = [&] {
    if (!fields.empty()) text += "<dl>" + std::exchange(fields, "") + "</dl>\n";
  };
  for (const Page::Block& block : page.blocks()) {
    if (const auto* field = std::get_if<Page::Field>(&block)) {
      if (!field->is_for_terminal) fields += html_field(*field);
      continue;
    }
    end_fields();
    const auto* table = std::get_if<Table>(&block);
    text += table != nullptr ? html_table(*table, std::exchange(id, ""))
                             : html_line(std::get<Page::Line>(block));
  }
  end_fields();
  return text;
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
