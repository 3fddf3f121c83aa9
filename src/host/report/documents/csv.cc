#include "host/report/documents/csv.h"

#include <fmt/format.h>

#include "core/base/clock.h"
#include "core/base/text.h"
#include "host/report/text/escapes.h"

namespace nnlap {
namespace {

std::string csv_row(const StoredResult& result) {
  const auto milliseconds = [](std::optional<double> time) {
    return time ? fmt::format("{:.9g}", to_milliseconds(*time)) : "";
  };
  const auto number = [](std::optional<double> value) {
    return value ? fmt::format("{:.9g}", *value) : "";
  };
  const CellName& cell = result.cell;
  std::vector<std::string> fields;
  for (const std::string& text : {cell.model, cell.shapes, cell.backend, cell.device, cell.scenario,
                                  std::string(name_of(result.status)), result.precision})
    fields.push_back(as_csv(text));
  const std::size_t first_figure = fields.size();
  if (const auto& latency = result.latency) {
    const auto& interval = latency->interval;
    fields.insert(
        fields.end(),
        {std::to_string(latency->runs), milliseconds(latency->median),
         interval ? milliseconds(interval->low) : "", interval ? milliseconds(interval->high) : "",
         milliseconds(latency->mean), milliseconds(latency->min), milliseconds(latency->max),
         milliseconds(latency->p90), milliseconds(latency->p99),
         latency->throughput ? number(latency->throughput->per_second) : ""});
  }
  fields.resize(first_figure + 10);
  fields.insert(fields.end(),
                {number(result.peak_kb), number(result.gpu_kb), as_csv(result.check),
                 as_csv(result.expect), as_csv(join(result.warnings, " ")), as_csv(result.error)});
  return join(fields, ",") + "\n";
}

}  // namespace

std::string to_csv(std::span<const StoredDocument> documents) {
  std::string text =
      "model,shapes,backend,device,way,status,precision,runs,median_ms,median_low_ms,median_high_"
      "ms,mean_ms,min_ms,max_ms,p90_ms,p99_ms,"
      "streams_per_second,peak_rss_kb,gpu_kb,check,expect,warnings,error\n";
  for (const StoredDocument& stored : documents) {
    for (const StoredResult& result : stored.results) text += csv_row(result);
  }
  return text;
}

}  // namespace nnlap
