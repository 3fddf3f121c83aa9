#pragma once

#include <optional>
#include <span>
#include <string>

#include "host/result/findings.h"
#include "host/result/listings.h"

// The documents that --json writes, and their reader. Keys may be added, but never renamed or
// reused.
namespace nnlap {

std::string to_json(const Findings& findings);
std::string to_json(const ModelSummary& model);
std::string to_json(std::span<const BackendStatus> backends);

std::string to_json(std::span<const DeviceStatus> devices);

// For a command that was refused before it had anything to report.
std::string to_json(const Error& error);

// Reads what to_json(Findings) wrote, in this or an earlier version, also after another tool has
// reordered its keys or rewritten its numbers. Unknown keys are passed over. Throws if a value that
// a verdict rests on is malformed; any other malformed value is left at its default.
Findings parse_findings(std::string_view text);

// The same, but nothing for valid JSON that is not a result document, such as a plan or a trace.
std::optional<Findings> parse_if_findings(std::string_view text);

// "rate=30, streams=2": the scenario by its JSON keys, in alphabetical order.
std::string scenario_text(const Result& result);

// One spelling for a number that tools write as 1, 1.0 or "1". Other text stays as it is.
std::string plain_spelling(const std::string& text);

// In quotation marks, escaped.
std::string json_string(std::string_view text);

}  // namespace nnlap
