#pragma once

#include "cli/arguments.h"
#include "cli/outlet.h"

namespace nnlap {

// Returns the exit status.
int execute(const SuiteCommand& command, Outlet& outlet);

}  // namespace nnlap
