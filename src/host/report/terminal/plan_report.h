#pragma once

#include "host/report/text/page.h"
#include "host/result/result.h"

namespace nnlap {

// A row for each segment, and what passes between them. Nothing unless the result has a plan.
void write_segments(Page& page, const Result& result);

}  // namespace nnlap
