#pragma once

#include <span>

#include "host/cli/arguments.h"
#include "host/history/stored.h"

namespace nnlap {

void write_reports(const ReportFiles& files, std::span<const StoredDocument> documents);

}  // namespace nnlap
