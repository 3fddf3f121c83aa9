#pragma once

#include "host/report/text/page.h"
#include "host/result/findings.h"

namespace nnlap {

// What `nnlap tune` tried, what it chose, and what it wrote.
void write_tuning(Page& page, const Findings& findings);

}  // namespace nnlap
