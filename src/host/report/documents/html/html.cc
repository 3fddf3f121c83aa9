#include "host/report/documents/html/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/history/cells.h"
#include "host/report/documents/html/frame.h"
#include "host/report/documents/html/outline.h"
#include "host/report/terminal/stored_report.h"
#include "host/report/text/brief_labels.h"
#include "host/report/text/digest.h"
#include "host/report/text/escapes.h"
#include "host/report/text/phrases.h"
#include "host/result/document.h"

namespace nnlap {
namespace {

constexpr std::array kReportScripts{
#include "host/report/documents/html/charts.js.inc"
    ,
#include "host/report/documents/html/rivals.js.inc"
    ,
#include "host/report/documents/html/drawings.js.inc"
    ,
#include "host/report/documents/html/profile.js.inc"
    ,
#include "host/report/documents/html/page.js.inc"
};
constexpr const char* kReportStyle =
#include "host/report/documents/html/report.css.inc"
    ;

std::string overview_of(const Findings& findings, std::string_view id) {
  Page page(false);
  write_overview_again(page, findings);
  return html_blocks(page, id);
}

std::string screen_of(const Result& result) {
  Page page(false);
  write_screen_again(page, result);
  return html_blocks(page, "");
}

std::string html_template(const char* kind, std::size_t number, std::string_view content) {
  return fmt::format("<template id=\"{}-{}\">{}</template>\n", kind, number, content);
}

// What a reader sees first, with or without scripts.
std::string summary_of(const Digest& digest, std::span<const Findings> documents) {
  if (documents.size() == 1) {
    const Findings& findings = documents.front();
    if (const std::string overview = overview_of(findings, "results"); !overview.empty())
      return fmt::format("<section id=\"overview\" class=\"report\">{}</section>\n", overview);
    if (findings.results.size() == 1) return "";
  }
  std::string text;
  if (!digest.matrix.rows.empty())
    text += "<h2>Median time, by backend</h2>\n" + html_table(digest.matrix, "matrix");
  return text + fmt::format("<h2>Results</h2>\n<p class=\"faint\">{}</p>\n{}",
                            as_markup(digest.shared), html_table(digest.results, "results"));
}

// For the script: each result's place, and its heading.
document::Json index_of(std::span<const NamedResult> results, std::span<const Findings> documents) {
  return document::array_of(results, [&](const NamedResult& named) {
    const Findings& findings = *named.document;
    const bool is_among_rivals = documents.size() == 1 && findings.results.size() > 1;
    return document::Json{{"document", &findings - documents.data()},
                          {"result", named.index()},
                          {"title", is_among_rivals ? row_label(*named.result, findings.results)
                                                    : named.cell.text()}};
  });
}

}  // namespace

std::string to_html(std::span<const Findings> documents) {
  const Digest digest = make_digest(documents);
  std::optional<BriefFindings> brief;
  if (documents.size() == 1) documents = {&brief.emplace(documents.front()).findings, 1};

  const std::vector<NamedResult> results = name_results(documents);
  std::string body = html_lead(digest.lead) + summary_of(digest, documents);
  body += fmt::format("<section id=\"details\"><div class=\"report\">{}</div></section>\n",
                      results.size() == 1 ? screen_of(*results.front().result) : "");
  for (std::size_t i = 0; i < results.size(); ++i)
    body += html_template("screen", i, screen_of(*results[i].result));
  for (std::size_t i = 0; i < documents.size(); ++i) {
    if (!brief) body += html_template("overview", i, overview_of(documents[i], ""));
    body += html_data(fmt::format("document-{}", i), outline_of(documents[i]));
  }
  body += html_data("index", json_fields::to_text(index_of(results, documents), -1));
  const bool is_one_model =
      !results.empty() && std::ranges::all_of(results, [&](const NamedResult& named) {
        return named.cell.model == results.front().cell.model;
      });
  return html_page(is_one_model ? results.front().cell.model : "report", body,
                   fmt::format("{}", fmt::join(kReportScripts, "")), kReportStyle);
}

}  // namespace nnlap
