#include "host/report/documents/html/html.h"

#include <algorithm>
#include <cmath>

#include "host/report/documents/html/frame.h"
#include "host/report/text/digest.h"
#include "host/result/document.h"

namespace nnlap {
namespace {

constexpr const char* kChartsScript =
#include "host/report/documents/html/charts.js.inc"
    ;
constexpr const char* kPageScript =
#include "host/report/documents/html/page.js.inc"
    ;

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

}  // namespace

std::string to_html(std::span<const Findings> documents) {
  const Digest digest = make_digest(documents);
  std::string body = html_lead(digest.lead);
  if (!digest.matrix.rows.empty())
    body += "<h2>Median time, by backend</h2>\n" + html_table(digest.matrix, "matrix");
  body +=
      "<h2>Results</h2>\n" + html_table(digest.results, "results") + "<div id=\"details\"></div>\n";
  std::vector<std::size_t> counts;
  for (const Findings& findings : documents) {
    body += html_data(fmt::format("document-{}", counts.size()), outline_of(findings));
    counts.push_back(findings.results.size());
  }
  body += html_data("counts", document::Json(counts).dump());
  return html_page("report", body, std::string(kChartsScript) + kPageScript);
}

}  // namespace nnlap
