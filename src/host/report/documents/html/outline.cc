#include "host/report/documents/html/outline.h"

#include <algorithm>
#include <cmath>

#include "host/report/documents/html/frame.h"
#include "host/report/text/names.h"
#include "host/report/text/profile_figures.h"
#include "host/report/text/standing.h"
#include "host/result/document.h"

namespace nnlap {
namespace {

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

void add_profile_texts(document::Json& result, const Profile& profile) {
  constexpr std::size_t kLongestName = 48;
  const ProfileFigures figures(profile);
  for (const char* list : {"operators", "operator_types", "modules", "advice"}) {
    if (!result.contains(list)) continue;
    for (document::Json& part : result[list]) {
      const double time = part["time_ms"].get<double>() * kMillisecond;
      part["shown"] = {{"time", figures.time(time)}, {"share", figures.share(time)}};
    }
  }
  result["profile"]["shown"] = {{"time", figures.time(profile.run_time)},
                                {"outside", figures.time(profile.unaccounted())}};

  std::vector<std::string> names;
  for (const OperatorTime& row : profile.operators) names.push_back(row.name);
  const std::vector<std::string> shorter = shorten_names(names, kLongestName);
  for (std::size_t i = 0; i < names.size(); ++i) {
    document::Json& shown = result["operators"][i]["shown"];
    document::add_text(shown, "name", shorter[i] == names[i] ? "" : shorter[i]);
    document::add_text(shown, "rate", figures.rate(profile.operators[i]));
    document::add_text(shown, "roof", figures.roofline_share(profile.operators[i]));
  }
}

}  // namespace

std::string outline_of(const Findings& findings) {
  document::Json json = document::findings_json(findings, document::Extent::kOutline);
  for (std::size_t i = 0; i < findings.results.size(); ++i) {
    const Result& result = findings.results[i];
    document::Json& outline = json["results"][i];
    outline["tone"] = class_of(tone_of(findings, i));
    if (result.timing) outline["series"] = series_of(result.timing->samples);
    if (result.profile) add_profile_texts(outline, *result.profile);
  }
  return json_fields::to_text(json, -1);
}

}  // namespace nnlap
