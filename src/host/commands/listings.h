#pragma once

#include <vector>

#include "host/request/request.h"
#include "host/result/listings.h"

namespace nnlap {

// Every signature, unless one is named or shapes are given. It runs no engine.
ModelSummary inspect_model(const ModelRequest& request, Observer& observer);

// Loads each backend in a worker, and has each accelerator run the doctor's model, so that one that
// is listed as available really is.
std::vector<BackendStatus> list_backends(RunnerOptions options, Observer& observer);

// The status of `devices` or, if there are none, of this machine and all that adb sees. It makes
// no kit, so it downloads nothing.
std::vector<DeviceStatus> list_devices(std::vector<Device> devices, RunnerOptions options);

}  // namespace nnlap
