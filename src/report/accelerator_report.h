#pragma once

#include <span>

#include "report/page.h"
#include "result/result.h"

namespace nnlap {

// The device, and for each accelerator its name, its legs, its memory and its share of the model.
void write_hardware(Page& page, std::span<const Result> results);

}  // namespace nnlap
