#pragma once

#include <span>

#include "cli/arguments.h"
#include "cli/outlet.h"

namespace nnlap {

// Each returns the exit status.
int execute(const SuiteCommand& command, Outlet& outlet);
int execute(const DiffCommand& command, Outlet& outlet);
int execute(const ReportCommand& command, Outlet& outlet);

// Refuses files that could not be written, or that would be written twice.
void require_writable(const ReportFiles& files);
void write_reports(const ReportFiles& files, std::span<const StoredDocument> documents);

}  // namespace nnlap
