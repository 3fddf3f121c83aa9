#pragma once

#include "host/report/text/page.h"
#include "host/result/findings.h"

namespace nnlap {

// The ranked table, and what it means in words.
void write_comparison(Page& page, const Findings& findings);

}  // namespace nnlap
