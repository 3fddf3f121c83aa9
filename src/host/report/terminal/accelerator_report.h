#pragma once

#include <span>

#include "host/report/text/page.h"
#include "host/result/result.h"

namespace nnlap {

// The device, and for each accelerator its name, its legs, its memory and its share of the model.
void write_hardware(Page& page, std::span<const Result> results);

}  // namespace nnlap
