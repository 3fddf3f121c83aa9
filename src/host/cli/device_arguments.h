#pragma once

#include "host/cli/options.h"

namespace nnlap {

// The commands that are about a device rather than a model.
void add_devices(CLI::App& app, DevicesCommand& devices);
void add_doctor(CLI::App& app, DoctorCommand& doctor);
void add_kit(CLI::App& app, KitRequest& request);
void add_exec(CLI::App& app, ExecRequest& request);

}  // namespace nnlap
