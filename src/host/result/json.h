#pragma once

#include <span>
#include <string>

#include "host/result/findings.h"
#include "host/result/listings.h"

// The documents that --json writes. Keys may be added, but never renamed or reused.
namespace nnlap {

std::string to_json(const Findings& findings);
std::string to_json(const ModelSummary& model);
std::string to_json(std::span<const BackendStatus> backends);

std::string to_json(std::span<const DeviceStatus> devices);

// For a command that was refused before it had anything to report.
std::string to_json(const Error& error);

// In quotation marks, escaped.
std::string json_string(std::string_view text);

}  // namespace nnlap
