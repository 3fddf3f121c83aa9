#pragma once

#include "host/cli/arguments.h"
#include "host/files/footprint.h"

namespace nnlap {

// Every path that a command line names. A suite adds those of its cells once it has listed them,
// and a drop-in tool reads its own flags.
Footprint footprint_of(const Arguments& arguments);

}  // namespace nnlap
