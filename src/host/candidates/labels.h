#pragma once

#include <span>

#include "host/workload/description.h"

namespace nnlap {

// Each label names a way of running. Leaves in it only what tells the candidates apart.
void tell_apart(std::span<Description* const> candidates);

}  // namespace nnlap
