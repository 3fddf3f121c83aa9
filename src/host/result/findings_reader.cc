#include "host/result/document.h"
#include "host/result/json.h"
#include "host/result/reading.h"

namespace nnlap {
namespace reading {
namespace {

bool is_result_document(const Json& json) {
  return json.is_object() && json.contains("schema") && json.contains("results");
}

std::vector<Comparison> read_comparisons(const Json& json, std::size_t results) {
  const auto index_of = index_below(results, "result");
  const auto read_comparison = [&](const Json& pair) {
    return Comparison{field(pair, "a", index_of),
                      field(pair, "b", index_of),
                      read_ratio(pair),
                      detail(pair, "by_median", read_ratio),
                      detail(pair, "prefill", read_ratio),
                      detail(pair, "decode", read_ratio)};
  };
  return optional_field(json, "comparisons", list_of(read_comparison))
      .value_or(std::vector<Comparison>());
}

Gate read_gate(const Json& json, std::size_t results) {
  const auto index_of = index_below(results, "result");
  return {field(json, "percent", number_of), details(json, "too_slow", index_of),
          details(json, "in_doubt", index_of), details(json, "wrong", index_of)};
}

// The command tells whether a trace added to the peak memory.
Invocation read_invocation(const Json& json) {
  Invocation invocation{
      optional_field(json, "command", list_of(text_of)).value_or(std::vector<std::string>())};
  fill(json, "folder", invocation.folder);
  fill(json, "environment", invocation.environment);
  fill(json, "date", invocation.date);
  return invocation;
}

Findings read_findings(const Json& json) {
  if (field(json, "schema", count_in) > document::kSchema)
    throw usage_error("it was written by a later nnlap");
  if (!json["results"].is_array()) throw usage_error("'results' is not an array");

  Findings findings;
  for (const Json& result : json["results"]) {
    findings.results.push_back(in_context(fmt::format("result {}", findings.results.size()),
                                          [&] { return read_result(result); }));
  }
  const std::size_t count = findings.results.size();
  findings.comparisons = read_comparisons(json, count);
  findings.winner = optional_field(json, "winner", index_below(count, "result"));
  if (findings.winner && !findings.results[*findings.winner].timing)
    throw usage_error("its winner has no timing");
  findings.gate = detail(json, "gate", [&](const Json& gate) { return read_gate(gate, count); });
  findings.loss = read_error(json);
  findings.invocation = optional_field(json, "invocation", read_invocation);
  if (json.contains("planning")) findings.planning = read_planning(json, findings.results);
  if (json.contains("tuning")) findings.tuning = read_tuning(json, count);
  fill(json, "nnlap", findings.version);
  return findings;
}

}  // namespace
}  // namespace reading

std::optional<Findings> parse_if_findings(std::string_view text) {
  const reading::Json json = json_fields::parse(text);
  if (!reading::is_result_document(json)) return std::nullopt;
  return reading::read_findings(json);
}

Findings parse_findings(std::string_view text) {
  auto findings = parse_if_findings(text);
  if (!findings)
    throw usage_error("it is not a result of nnlap's").with_hint("those are written by --json");
  return *std::move(findings);
}

}  // namespace nnlap
