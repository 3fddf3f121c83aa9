#pragma once

#include "host/request/request.h"
#include "host/workload/manifest.h"

namespace nnlap {

// Adds a package's own test inputs and expected outputs to a request that says nothing about the
// tensors.
void use_package_data(const Manifest& package, RunRequest& request);

}  // namespace nnlap
