#pragma once

#include "cli/options.h"

namespace nnlap {

// The commands that are about a device rather than a model.
CLI::App& add_devices(CLI::App& app, DevicesCommand& devices);
CLI::App& add_exec(CLI::App& app, ExecRequest& request);

}  // namespace nnlap
