#pragma once

#include "host/compat/flags.h"

namespace nnlap::compat {

void run_xtrace(const Call& call);

}  // namespace nnlap::compat
