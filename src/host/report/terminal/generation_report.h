#pragma once

#include "host/report/text/page.h"
#include "host/result/findings.h"

namespace nnlap {

// The result must have been timed.
void write_one_generation(Page& page, const Result& result);

// One screen for one result, or a row each for several. Nothing if none was timed.
void write_generations(Page& page, const Findings& findings);

}  // namespace nnlap
