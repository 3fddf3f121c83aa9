#include "host/history/diff.h"
#include "host/result/document.h"
#include "host/result/findings.h"

namespace nnlap {
namespace {

using document::array_of;

document::Json side_json(const StoredResult& result) {
  document::Json json{{"status", name_of(result.status)}};
  if (result.latency) document::add_milliseconds(json, "median_ms", result.latency->median);
  if (result.latency) document::add_milliseconds(json, "mean_ms", result.latency->mean);
  document::add_number(json, "peak_rss_kb", result.peak_kb);
  json["warnings"] = result.warnings;
  return json;
}

document::Json cell_json(const CellDiff& cell) {
  document::Json json{{"model", cell.cell.model},
                      {"shapes", cell.cell.shapes},
                      {"backend", cell.cell.backend},
                      {"device", cell.cell.device},
                      {"way", cell.cell.scenario}};
  json["regressions"] = array_of(cell.regressions, [](Regression kind) { return name_of(kind); });
  if (cell.before) json["old"] = side_json(*cell.before);
  if (cell.after) json["new"] = side_json(*cell.after);
  if (const auto& time = cell.time) {
    document::add_ratio(json, time->estimate);
    json["ratio_of"] = time->by_mean ? "mean" : "median";
    document::add_verdict(json, time->verdict, time->estimate);
    document::add_text(json, "cause", time->cause);
  }
  if (cell.outputs) {
    json["outputs"] = {{"status", name_of(cell.outputs->kind)}};
    document::add_text(json["outputs"], "reason", cell.outputs->reason);
  }
  json["changes"] = array_of(cell.changes, [](const Change& change) {
    return document::Json{{"what", change.what}, {"old", change.before}, {"new", change.after}};
  });
  json["operators"] = array_of(cell.operators, [](const OperatorChange& blamed) {
    return document::Json{{"name", blamed.op.name},
                          {"type", blamed.op.type},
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
