#pragma once

#include "host/report/text/page.h"
#include "host/result/findings.h"

namespace nnlap {

// Speed by setting, then quality by entrant. `first_timed` is one of the results.
void write_generation_tables(Page& page, const Findings& findings, const Result& first_timed);

}  // namespace nnlap
