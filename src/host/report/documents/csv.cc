#include "host/report/documents/csv.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "host/history/cells.h"
#include "host/report/text/escapes.h"
#include "host/result/metrics.h"

namespace nnlap {
namespace {

std::string csv_heading() {
  std::string text = "model,shapes,backend,device,way,status,precision,";
  for (const Metric& metric : all_metrics()) {
    if (metric.measure != nullptr) text += metric.key("_metric") + ",";
    text += metric.key() + ",";
    if (metric.interval != nullptr)
      text += fmt::format("{},{},", metric.key("_low"), metric.key("_high"));
  }
  return text + "check,expect,warnings,error\n";
}

void add_figure(std::vector<std::string>& fields, const Metric& metric, const Result& result) {
  const auto number = [&](double value) { return fmt::format("{:.9g}", metric.for_files(value)); };
  const auto figure = metric.value(result);
  if (metric.measure != nullptr) fields.emplace_back(metric.measure(result));
  fields.push_back(figure ? number(*figure) : "");
  if (metric.interval == nullptr) return;
  const auto interval = metric.interval(result);
  fields.push_back(interval ? number(interval->low) : "");
  fields.push_back(interval ? number(interval->high) : "");
}

std::string csv_row(const CellName& cell, const Result& result) {
  std::vector<std::string> fields;
  for (const std::string& text : {cell.model, cell.shapes, cell.backend, cell.device, cell.scenario,
                                  std::string(name_of(result.status)), result.backend.precision})
    fields.push_back(as_csv(text));
  for (const Metric& metric : all_metrics()) add_figure(fields, metric, result);
  std::vector<std::string> codes;
  for (const NamedWarning& warning : result.named_warnings()) codes.push_back(warning.code);
  fields.insert(fields.end(),
                {as_csv(result.check_status()), as_csv(result.expect_status()),
                 as_csv(join(codes, " ")), result.error ? as_csv(result.error->message()) : ""});
  return join(fields, ",") + "\n";
}

}  // namespace

std::string to_csv(std::span<const Findings> documents) {
  std::string text = csv_heading();
  for (const NamedResult& named : name_results(documents))
    text += csv_row(named.cell, *named.result);
  return text;
}

}  // namespace nnlap
