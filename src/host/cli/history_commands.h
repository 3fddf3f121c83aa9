#pragma once

#include "host/cli/arguments.h"
#include "host/cli/outlet.h"

namespace nnlap {

// Each returns the exit status.
int execute(const DiffCommand& command, Outlet& outlet);
int execute(const ReportCommand& command, Outlet& outlet);

}  // namespace nnlap
