#pragma once

#include "host/result/result.h"

namespace nnlap {

// The result's drawing in Graphviz's language: each segment a box, coloured by its backend.
std::string to_dot(const Result& result);

}  // namespace nnlap
