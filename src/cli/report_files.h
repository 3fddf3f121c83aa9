#pragma once

#include <span>

#include "cli/arguments.h"
#include "history/stored.h"

namespace nnlap {

// Each refuses files that could not be written, that would be written twice, or that may be the
// user's own. An empty path is none.
void require_distinct_and_writable(std::vector<std::string> paths);
void require_report_name(const std::string& path);
void require_writable(const ReportFiles& files);

void write_reports(const ReportFiles& files, std::span<const StoredDocument> documents);

}  // namespace nnlap
