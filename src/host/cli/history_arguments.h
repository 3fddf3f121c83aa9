#pragma once

#include <CLI/CLI.hpp>

#include "host/cli/arguments.h"

// The commands that are about many results.

namespace nnlap {

void add_suite(CLI::App& app, SuiteCommand& suite);
void add_diff(CLI::App& app, DiffCommand& diff);
void add_report(CLI::App& app, ReportCommand& report);

}  // namespace nnlap
