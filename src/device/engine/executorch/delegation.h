#pragma once

#include "core/model/pte/program.h"
#include "core/plan/engine_facts.h"

namespace nnlap::executorch {

// Refuses a method that was exported for a backend other than XNNPACK.
void require_backends(const pte::Method& method);

// What the exporter gave to XNNPACK. The runtime has no say in it.
Delegation delegation_of(const pte::Method& method);

}  // namespace nnlap::executorch
