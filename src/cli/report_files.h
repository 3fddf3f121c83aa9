#pragma once

#include <span>

#include "cli/arguments.h"
#include "history/stored.h"

namespace nnlap {

void write_reports(const ReportFiles& files, std::span<const StoredDocument> documents);

}  // namespace nnlap
