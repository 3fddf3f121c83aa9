#pragma once

#include <span>

#include "host/cli/arguments.h"
#include "host/result/findings.h"

namespace nnlap {

void write_reports(const ReportFiles& files, std::span<const Findings> documents);

}  // namespace nnlap
