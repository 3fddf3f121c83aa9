#include "host/history/diff.h"
#include "host/result/accuracy_json.h"
#include "host/result/document.h"
#include "host/result/findings.h"

namespace nnlap {
namespace {

using document::array_of;

document::Json side_json(const CellSide& side) {
  document::Json json{{"status", name_of(side.result().status)}};
  for (const Metric& metric : all_metrics()) {
    if (const auto figure = side.figure(metric); figure && metric.in_diff)
      json[metric.key()] = metric.for_files(*figure);
  }
  json["warnings"] =
      array_of(side.warnings(), [](const NamedWarning& warning) { return warning.code; });
  return json;
}

document::Json cell_json(const CellDiff& cell) {
  document::Json json{{"model", cell.cell.model},
                      {"shapes", cell.cell.shapes},
                      {"backend", cell.cell.backend},
                      {"device", cell.cell.device},
                      {"way", cell.cell.scenario}};
  json["regressions"] =
      array_of(cell.regressions, [](const Regression& each) { return name_of(each); });
  if (cell.before) json["old"] = side_json(*cell.before);
  if (cell.after) json["new"] = side_json(*cell.after);
  if (const auto& time = cell.time) {
    document::add_ratio(json, time->estimate);
    json["ratio_of"] = time->by_mean ? "mean" : "median";
    document::add_verdict(json, time->verdict, time->estimate);
    document::add_text(json, "cause", time->cause);
  }
  for (const TimeChange& time : cell.parts) {
    document::Json& part = json[name_of(time.part)];
    document::add_ratio(part, time.estimate);
    document::add_verdict(part, time.verdict, time.estimate);
    document::add_text(part, "cause", time.cause);
  }
  if (cell.outputs) {
    json["outputs"] = {{"status", name_of(cell.outputs->kind)}};
    document::add_text(json["outputs"], "reason", cell.outputs->reason);
  }
  if (const auto& accuracy = cell.accuracy) {
    json["accuracy"] = accuracy->difference ? document::difference_json(*accuracy->difference)
                                            : document::Json{{"reason", accuracy->reason}};
    document::add_text(json["accuracy"], "output", accuracy->output);
  }
  json["changes"] = array_of(cell.changes, [](const Change& change) {
    return document::Json{{"what", change.what}, {"old", change.before}, {"new", change.after}};
  });
  json["operators"] = array_of(cell.operators, [](const OperatorChange& blamed) {
    return document::Json{{"name", blamed.name},
                          {"type", blamed.type},
                          {"added_ms", to_milliseconds(blamed.increase)},
                          {"share", blamed.share}};
  });
  return json;
}

}  // namespace

std::string to_json(const Diff& diff) {
  return document::finish({{"diff",
                            {{"threshold", diff.threshold},
                             {"regressed", diff.count_regressed()},
                             {"cells", array_of(diff.cells, cell_json)}}}});
}

}  // namespace nnlap
