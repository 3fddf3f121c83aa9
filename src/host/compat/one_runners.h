#pragma once

#include "host/compat/flags.h"

namespace nnlap::compat {

// nnpackage_run and onert_run.
void run_one_runner(const Call& call);

void run_tflite_runner(const Call& call);

}  // namespace nnlap::compat
