#pragma once

#include "host/report/text/page.h"
#include "host/result/findings.h"

namespace nnlap {

// One profile in full, or several side by side. Only the `top` slowest operators get rows.
void write_profiles(Page& page, const Findings& findings, std::size_t top);

}  // namespace nnlap
