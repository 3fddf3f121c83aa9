#pragma once

#include "host/result/findings.h"

namespace nnlap {

// A row for each result, with plain numbers.
std::string to_csv(std::span<const Findings> documents);

}  // namespace nnlap
