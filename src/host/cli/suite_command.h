#pragma once

#include "host/cli/arguments.h"
#include "host/cli/outlet.h"

namespace nnlap {

// Returns the exit status.
int execute(const SuiteCommand& command, Outlet& outlet);

}  // namespace nnlap
