#pragma once

#include "host/cli/options.h"

namespace nnlap {

// What only `generate` takes: the tokens, and how quality is measured.
void add_generation_options(CLI::App& command, GenerateRequest& request);

}  // namespace nnlap
